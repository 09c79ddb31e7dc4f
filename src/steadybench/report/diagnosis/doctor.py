"""`doctor`'s findings."""

from collections.abc import Mapping, Sequence

from msgspec import structs

from steadybench.model.hardware import Finding
from steadybench.model.text import counted
from steadybench.report.output.markup import prose
from steadybench.report.output.tables import render_table
from steadybench.report.output.terminal import Line, Screen

_STYLES = {"noisy": "yellow", "unusable": "red", "unsafe": "red", "absent": "dim", "unknown": "dim"}


def render_findings(
    sections: Mapping[str, Sequence[Finding]], style: str, answer: str | None = None
) -> str:
    """`answer` takes the place of the first line, which counts the sources of noise."""
    if style != "text":
        entries = [{"section": s} | structs.asdict(f) for s in sections for f in sections[s]]
        heading = f"**{prose(answer)}**\n\n" if answer and style == "markdown" else ""
        return heading + render_table("findings", entries, style)
    lines = []
    for section, findings in sections.items():
        lines += [Line([section.capitalize()]), *map(_line, findings)]
    screen = Screen.of_standard_output()
    table = screen.columns(lines, "<<")
    statuses = [finding.status for findings in sections.values() for finding in findings]
    noisy, unusable = statuses.count("noisy"), statuses.count("unusable")
    answer = answer or f"{counted(noisy, 'source')} of noise; {unusable or 'nothing'} unusable."
    return "\n".join([*screen.paragraph(answer, "bold"), *table]) + "\n"


def _line(finding: Finding) -> Line:
    remedy = [f"→ {finding.remedy}"] if finding.remedy else []
    cells = [f"  {finding.status}", finding.check, finding.detail]
    return Line(cells, _STYLES.get(finding.status, ""), remedy)
