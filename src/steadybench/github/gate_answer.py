"""What the gate says in the job's summary and its comment, and how the job ends."""

import hashlib
from typing import get_args

from steadybench.github.answers import log_block
from steadybench.github.repository import Pull
from steadybench.model.comparison import Comparison, Verdict
from steadybench.model.errors import ExitCode
from steadybench.model.outcome import FailPolicy
from steadybench.model.secrets import masked
from steadybench.report.comparison.markdown import comparison_markdown
from steadybench.report.output.markup import COMMENT_LIMIT, prose

LONGEST_COMMENT = COMMENT_LIMIT - 100  # the rest is for the marker
UNFINISHED = "the job failed or was cancelled before measuring had ended; its log says why"
UNSETTLED = "No verdict: no benchmark was found to have regressed, improved or stayed unchanged."
_SETTLED = ("regressed", "improved", "unchanged")


def has_verdict(comparison: Comparison) -> bool:
    return any(row.verdict in _SETTLED for row in comparison.rows)


def exit_code(comparison: Comparison, policy: FailPolicy) -> ExitCode:
    """A gate that settled nothing has checked nothing, and fails under every policy but `none`."""
    can_fail = policy.code_for(get_args(Verdict))
    unchecked = ExitCode.FAILURE if can_fail and not has_verdict(comparison) else ExitCode.OK
    return policy.code(comparison) or unchecked


def marker(workflow: str, job: str, name: str) -> str:
    """Each gate has a comment of its own, so that one's pass cannot replace another's failure."""
    identity = hashlib.sha256(ascii((workflow, job, name)).encode()).hexdigest()[:12]
    return f"<!-- steadybench gate {identity} -->"


def heading(name: str, pull: Pull, job_address: str) -> str:
    title = f"Benchmarks: {prose(name[:200])}" if name else "Benchmarks"
    return f"## {title}\n\n{pull.head.sha} against its merge base · [job]({job_address})\n\n"


def text(heading: str, outcome: Comparison | str, limit: int) -> str:
    """Within `limit` characters. An `outcome` in words is why nothing was measured."""
    if isinstance(outcome, str):
        return f"{heading}**No verdict.**\n\n{log_block(masked(outcome, field='message'))}"
    lead = heading if has_verdict(outcome) else f"{heading}**{UNSETTLED}**\n\n"
    return lead + comparison_markdown(outcome, limit - len(lead))
