"""The files that upstream's `main.py` writes beside its results."""

from pathlib import Path

from steadybench.cli.upstream.run_flags import Files, HtmlMode, MarkdownSize
from steadybench.model.comparison import Comparison
from steadybench.model.progress import Progress
from steadybench.report.render import render_comparison
from steadybench.store.files import write_replacing
from steadybench.store.folder import Store


def check_files(files: Files) -> None:
    """Before measuring, so that a wrong path costs no time."""
    if files.output_dir:
        files.output_dir.mkdir(parents=True, exist_ok=True)


def write_files(
    files: Files, comparison: Comparison | None, store: Store, threshold: float, progress: Progress
) -> None:
    texts = {}
    if comparison and files.output_markdown:
        path = (files.output_dir or Path()) / "benchmark_results.md"
        texts[path] = render_comparison(
            comparison, "markdown", full=files.output_markdown is MarkdownSize.FULL
        )
    if comparison and files.produce_github_summary:
        from steadybench.report.comparison.job_summaries import execution_summary

        texts[Path("github_summary_exe.md")] = execution_summary(comparison.run, comparison.versus)
    for path, text in texts.items():
        write_replacing(path, text.encode(errors="backslashreplace"))
        progress.say(f"wrote {path}")
    if files.output_html:
        from steadybench.tasks.compat import export
        from steadybench.tasks.site.build import build_site

        folder = files.output_dir or store.root / "html"
        progress.say(f"wrote {build_site(store, folder, progress, threshold=threshold)}")
        baselines, pulls = files.archive_baseline_after, files.archive_pr_after
        export.write_dashboard_data(
            store,
            folder,
            remote=files.output_html is HtmlMode.REMOTE,
            archive_baseline_after=export.ARCHIVE_BASELINE_AFTER
            if baselines is None
            else baselines,
            archive_pr_after=export.ARCHIVE_PR_AFTER if pulls is None else pulls,
        )
