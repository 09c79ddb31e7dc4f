"""The gate: a pull request against its merge base, in the job that checked it out."""

import shutil
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from steadybench.github import gate_answer
from steadybench.github.client import GitHubError
from steadybench.github.repository import ACTIONS_LOGIN, Pull
from steadybench.github.workflow_run import WorkflowRun
from steadybench.model.comparison import Comparison
from steadybench.model.errors import ExitCode, InputError
from steadybench.model.notes.planning import Bot
from steadybench.model.plan import WORKING_TREE, Variant
from steadybench.model.progress import Progress
from steadybench.report.output.markup import SUMMARY_LIMIT
from steadybench.suites.entries import texts_of
from steadybench.suites.matrix import names_in
from steadybench.tasks.bot.checkout import exposed_token, merge_base, own_source, unused_checkout
from steadybench.tasks.measure.ab import measure_ab
from steadybench.tasks.measure.ab_jobs import Experiment

_LONGEST_WAIT = 20.0  # seconds; a comment is not worth holding the verdict back for


def judge_pull(
    workflow: WorkflowRun, asked: Callable[[], Experiment], name: str, progress: Progress
) -> Comparison:
    """`asked` has one variant: what both sides have in common.

    It may fail as all else here may. The summary and the comment then say why.
    """
    pull = workflow.pull()
    heading = gate_answer.heading(name, pull, workflow.address)

    def tell(outcome: Comparison | str) -> None:
        workflow.add_summary(gate_answer.text(heading, outcome, SUMMARY_LIMIT))
        comment = gate_answer.text(heading, outcome, gate_answer.LONGEST_COMMENT)
        _comment_file(workflow).write_text(comment, encoding="utf-8")

    if exposed := exposed_token(workflow.environment):
        progress.warn(exposed)  # not refused: the job's earlier steps have run that code already
    try:
        comparison = _measured(asked(), pull, progress)
    except (InputError, OSError) as error:
        tell(str(error))
        raise
    tell(comparison)
    return comparison


def _measured(job: Experiment, pull: Pull, progress: Progress) -> Comparison:
    base, common = merge_base(pull), _with_users_python(job)
    if not (source := own_source(job.config, job.request)):
        raise InputError(Bot.NO_SOURCE())
    sides = (
        replace(common, name="base", ref=f"{source}:{base}"),
        replace(common, name="new", ref=f"{source}:{WORKING_TREE}"),
    )
    with replace(job, variants=sides).planned(progress) as plans:
        if unused := unused_checkout(plans[1], job.config, source):
            raise InputError(unused)
        return measure_ab(plans, job.settings, job.options, progress)


def _with_users_python(job: Experiment) -> Variant:
    """Our own interpreter is installed apart, and has none of the project's packages."""
    [variant], config = job.variants, job.config
    if variant.python or not (python := shutil.which("python") or shutil.which("python3")):
        return variant
    if job.request.file:
        return replace(variant, python=python)
    # As a variable, since an interpreter that no chosen benchmark runs would be refused.
    texts = [text for one in config.benchmarks for text in texts_of(one.launch)]
    texts += (word for one in config.sources.values() for each in one.build for word in each)
    wanted = {"python": python} if "python" in names_in(texts) else {}
    return replace(variant, vars=wanted | variant.vars)


def comment_on_pull(workflow: WorkflowRun, name: str, progress: Progress) -> ExitCode:
    """It fails if the gate left no answer, and never for want of a comment."""
    pull, file = workflow.pull(), _comment_file(workflow)
    if has_answer := file.exists():
        text = file.read_text(encoding="utf-8", errors="replace")[: gate_answer.LONGEST_COMMENT]
        file.unlink()  # so that a later gate in this job cannot pass it off as its own
    else:
        heading = gate_answer.heading(name, pull, workflow.address)
        text = gate_answer.text(heading, gate_answer.UNFINISHED, SUMMARY_LIMIT)
        workflow.add_summary(text)
        progress.warn(f"no verdict: {gate_answer.UNFINISHED}")
    progress.say(_posted(workflow, pull, name, text, progress))
    return ExitCode.OK if has_answer else ExitCode.FAILURE


def _posted(workflow: WorkflowRun, pull: Pull, name: str, text: str, progress: Progress) -> str:
    """What became of the comment."""
    job = workflow.variable("GITHUB_JOB")
    marker = gate_answer.marker(workflow.variable("GITHUB_WORKFLOW"), job, name)
    try:
        with workflow.repository(ACTIONS_LOGIN, progress, _LONGEST_WAIT) as repository:
            if repository.pull(pull.number).head.sha != pull.head.sha:
                return "No comment: the pull request has a newer commit."
            if comment := repository.own_comment(pull.number, marker):
                repository.edit_comment(comment.id, marker, text)
                return "Updated the comment."
            repository.add_comment(pull.number, marker, text)
            return "Added the comment."
    except GitHubError as error:
        if error.status not in (403, 404):
            why = str(error)
        elif pull.from_fork:
            why = "a fork's token may only read"
        else:
            why = f"that takes the permission `pull-requests: write`, and {error}"
        return f"No comment: {why}. The job's summary has the report."


def _comment_file(workflow: WorkflowRun) -> Path:
    """From the step that measures, with no token, to the one that has it."""
    return Path(workflow.variable("RUNNER_TEMP"), "steadybench-comment.md")
