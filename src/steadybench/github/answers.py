"""What the bot says: that a job runs, how it ended, or why there is none."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from steadybench.github.artifact import Artifact
from steadybench.github.command import USAGE
from steadybench.github.order import Order
from steadybench.github.repository import State
from steadybench.model.comparison import Comparison
from steadybench.model.outcome import FailPolicy
from steadybench.model.text import printable
from steadybench.report.comparison.headline import headline
from steadybench.report.comparison.markdown import comparison_markdown
from steadybench.report.output import formatting
from steadybench.report.output.markup import block, code, prose

_LONGEST_LOG = 6000
_FAILURES = {
    "build": "The build failed, so nothing was measured.",
    "setup": "The job could not start measuring.",
}


class CommitStatus(NamedTuple):
    state: State
    sentence: str  # plain text
    comparisons: Sequence[Comparison] = ()
    log: str = ""


RUNNING = CommitStatus("pending", "Running.")


def status_of(
    artifact: Artifact | None, order: Order, job: str, policy: FailPolicy
) -> CommitStatus:
    """`job` is how GitHub says that measuring ended. Success needs something to show for it."""
    if artifact is None:
        how = "was cancelled" if job == "cancelled" else "failed"
        return CommitStatus("error", f"The job {how} before it had results.")
    if failure := artifact.failure:
        return CommitStatus("error", _FAILURES[failure.stage], log=failure.message[-_LONGEST_LOG:])
    shown = artifact.comparisons
    sentence = " ".join(headline(comparison) for comparison in shown)
    if any(map(policy.code, shown)):
        return CommitStatus("failure", sentence, shown)
    judged = not all(comparison.judged_nothing for comparison in shown)
    # A baseline's first night has done its job, and its sentence begins with what it has not.
    is_first_night = order.is_nightly and not policy.code(shown[0], artifact.needed_baselines)
    if judged or (is_first_night and not shown[0].measured_nothing):
        return CommitStatus("success", sentence, shown)
    return CommitStatus("error", f"No verdict. {sentence}", shown)


def unreadable(problem: str) -> CommitStatus:
    return CommitStatus("error", "The job's results were refused.", log=problem)


def dashboard_link(site: str, view: str, name: str) -> str:
    return f"{site.rstrip('/')}/?view={view}&run={quote(name)}"


def summary(status: CommitStatus) -> str:
    """One short line. A status refuses characters that take four bytes."""
    return re.sub(r"[^\x00-\uffff]", "?", printable(status.sentence[:200]))[:200]


def title(order: Order, status: CommitStatus) -> str:
    return f"{formatting.short_hash(order.commit)}: {summary(status)}"


def answer_text(
    order: Order, status: CommitStatus, links: dict[str, str], notes: Sequence[str], limit: int
) -> str:
    """Within `limit` characters. Its first two paragraphs say what was measured, and where."""
    where = ", ".join(filter(None, [order.runner, order.target]))
    asked = code(order.command.line or order.name, in_table=False)
    trail = "".join(f" · [{name}]({address})" for name, address in links.items())
    head = f"## Benchmarks on {prose(where)}\n\n{asked} at {order.commit}{trail}\n\n"
    head += "".join(f"> {prose(f'{note:.500}')}\n\n" for note in (*order.notes, *notes))
    if not status.comparisons:
        return f"{head}**{prose(status.sentence)}**\n\n{log_block(status.log)}"
    share = (limit - len(head)) // len(status.comparisons) - 10
    return head + "\n---\n\n".join(comparison_markdown(c, share) for c in status.comparisons)


def log_block(log: str) -> str:
    """Its end, where the cause usually is."""
    return block(printable(log, keep_lines=True)[-_LONGEST_LOG:]) if log else ""


def refusal(reason: str, *, usage: bool) -> str:
    return f"**Nothing was run:** {prose(reason)}\n\n{block(USAGE) if usage else ''}"
