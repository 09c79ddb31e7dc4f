"""The one comment per target: the latest answer, and below it the earlier ones, folded."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

from steadybench.github.repository import Repository
from steadybench.report.output.markup import COMMENT_LIMIT, fold

ANSWER_LIMIT = 48_000  # characters; the rest of a comment is for earlier answers
_MARKER_ROOM = 400
# Reports never let other people's text start a line with a hidden comment.
_ANSWER = re.compile(
    r"^<!-- answer (\S+) (\S*) -->\n(.*?)\n<!-- end of answer -->$", re.MULTILINE | re.DOTALL
)
_DROPPED = "_Older answers did not fit; their jobs' summaries have them._"
_SHORTENED = "_Shortened to fit; the job's summary has all of it._"


class Answer(NamedTuple):
    id: str  # of the workflow run, whose later answer replaces its earlier one
    title: str  # plain text, shown while it is folded
    text: str


def post_answer(repository: Repository, pull: int, rig: str, answer: Answer) -> None:
    marker = f"<!-- steadybench {rig} -->"
    if comment := repository.own_comment(pull, marker):
        repository.edit_comment(comment.id, marker, with_answer(comment.body or "", answer))
    else:
        repository.add_comment(pull, marker, with_answer("", answer))


def with_answer(comment: str, answer: Answer) -> str:
    """A job that ends after a later one has started leaves the later one on top."""
    found = _ANSWER.findall(comment.replace("\r\n", "\n"))
    answers = {id_: Answer(id_, unquote(title), text.strip()) for id_, title, text in found}
    if answer.id not in answers:
        answers = {answer.id: answer} | answers
    latest, *earlier = (answers | {answer.id: answer}).values()
    top = _marked(latest, latest.text)
    room = COMMENT_LIMIT - _MARKER_ROOM - len(top)
    return top + _folded_within(earlier, room, dropped=comment.rstrip().endswith(_DROPPED))


def _folded_within(answers: Sequence[Answer], room: int, *, dropped: bool) -> str:
    """As many as fit in their shortest form; then each as whole as fits, the newest first."""
    kept = []
    for answer in answers:
        forms = [_folded(answer, text) for text in _forms(answer.text)]
        if len(shortest := min(forms, key=len)) > room:
            dropped = True
            break
        room -= len(shortest)
        kept.append((forms, len(shortest)))
    chosen = []
    for forms, reserved in kept:
        chosen.append(next(form for form in forms if len(form) <= room + reserved))
        room -= len(chosen[-1]) - reserved
    return "".join(chosen) + (_DROPPED if dropped else "")


def _forms(text: str) -> list[str]:
    """The whole text, what is above its first fold or block, and its heading with its links."""
    text = text.strip()
    start = text.removesuffix(_SHORTENED).rstrip()
    unfolded = re.split(r"\n(?:<details>|```)", start, maxsplit=1)[0].rstrip()
    heading = "\n\n".join(unfolded.split("\n\n")[:2])
    return [text, f"{unfolded}\n\n{_SHORTENED}", f"{heading}\n\n{_SHORTENED}"]


def _marked(answer: Answer, text: str) -> str:
    title = quote(answer.title).replace("-", "%2D")
    return f"<!-- answer {answer.id} {title} -->\n\n{text.strip()}\n\n<!-- end of answer -->\n\n"


def _folded(answer: Answer, text: str) -> str:
    frame = fold(f"Earlier: {answer.title}", ())
    return frame.opening + _marked(answer, text) + frame.closing
