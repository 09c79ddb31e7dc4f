"""`steadybench doctor`."""

import sys

from steadybench.cli.flags import shared
from steadybench.cli.flags.dataclass_flags import expanded
from steadybench.cli.flags.measuring import Subject
from steadybench.machine.cpus import choose_cpus
from steadybench.machine.host import machine_id
from steadybench.model.errors import InputError
from steadybench.report.diagnosis.doctor import render_findings
from steadybench.tasks.doctor import examine


@expanded
def command(
    subject: Subject,
    cpus: shared.Cpus = None,
    machine: shared.Machine = None,
    style: shared.OutputFormat = shared.Style.TEXT,
) -> None:
    """Show devices, drivers and sources of noise, each with its remedy. It changes nothing."""
    if subject.python:
        raise InputError("--python does not apply to doctor, which runs no Python cases")
    sections = examine(subject.variant(), choose_cpus(cpus), machine_id(machine))
    sys.stdout.write(render_findings(sections, style))
