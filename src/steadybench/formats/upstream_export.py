"""Runs as the result files of Intel's scripts, and as the data of their dashboard."""

import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC
from typing import Any

from msgspec import structs

from steadybench.formats.upstream import LIST_SEPARATOR, UNKNOWN
from steadybench.model.benchmark import Info
from steadybench.model.hardware import marked_name
from steadybench.model.result import Key, Result
from steadybench.model.run import Run


def result_file(run: Run) -> bytes:
    """Upstream's reader wants the document encoded twice."""
    return json.dumps(json.dumps(to_upstream(run))).encode()


def to_upstream(run: Run) -> dict[str, Any]:
    """The format has no place for failures, skips or samples."""
    return {
        "results": [_entry(label, result) for label, result in _by_label(run).items()],
        "name": run.name,
        "hostname": run.machine,
        "git_hash": run.commit.hash if run.commit else "",
        "github_repo": (run.commit.repository or None) if run.commit else None,
        "date": run.date.astimezone(UTC).isoformat(),
        "compute_runtime": run.driver or UNKNOWN,
        "platform": {key: _fact(key, text) for key, text in run.platform.items()} or None,
    }


def _by_label(run: Run) -> dict[str, Result]:
    """Upstream knows a series by its label alone, so one that suites share gets their names."""
    uses = Counter(result.label for result in run.results)

    def label_of(result: Result) -> str:
        suite = f"{result.suite} " if uses[result.label] > 1 else ""
        return marked_name(suite + result.label, result.without_gpu)

    return {label_of(result): result for result in run.results if result.status == "ok"}


def _entry(label: str, result: Result) -> dict[str, Any]:
    return {
        "label": label,
        "value": result.value,
        "command": list(result.command),
        "env": result.env,
        "unit": "μs" if result.unit == "us" else result.unit,
        "stddev": result.stddev or _deviation(result.samples),
        "git_url": result.info.suite_url,
        "git_hash": result.info.suite_version,
        "lower_is_better": result.lower_is_better,
        "suite": result.suite,
    }


def _deviation(samples: Sequence[float]) -> float:
    try:
        return statistics.stdev(samples)
    except (statistics.StatisticsError, OverflowError):
        return 0.0


def _fact(key: str, text: str) -> object:
    if key == "gpu_info":
        return text.split(LIST_SEPARATOR) if text else []
    return int(text) if key.endswith("_count") and text.isdecimal() and len(text) < 10 else text


def dashboard_data(
    runs: Sequence[Run],
    descriptions: Mapping[Key, Info],
    selected: Sequence[str],
    *,
    as_script: bool,
) -> bytes:
    """`data.json`, or `data.js` for a page that is opened from disk. `runs` are newest first."""
    metadata = _metadata(runs, descriptions)
    tags = sorted({tag for entry in metadata.values() for tag in entry["tags"]})
    data = {
        "benchmarkRuns": [to_upstream(run) for run in runs],
        "benchmarkMetadata": metadata,
        "benchmarkTags": {tag: {"name": tag, "description": tag} for tag in tags},
        "defaultCompareNames": list(selected),
        "flamegraphData": {"runs": {}},
    }
    if as_script:
        return "".join(f"{name} = {json.dumps(value)};\n" for name, value in data.items()).encode()
    return json.dumps(data).encode()


def _metadata(runs: Sequence[Run], descriptions: Mapping[Key, Info]) -> dict[str, dict[str, Any]]:
    infos: dict[str, Info] = {}
    for run in runs:
        for label, result in _by_label(run).items():
            if label not in infos:
                infos[label] = _info(result, descriptions)
    members = defaultdict(list)
    for info in infos.values():
        if info.group:
            members[info.group].append(info)
    groups = {name: _described("group", name, _common(group)) for name, group in members.items()}
    return groups | {label: _described("benchmark", label, info) for label, info in infos.items()}


def _info(result: Result, descriptions: Mapping[Key, Info]) -> Info:
    """Upstream's own files describe nothing, so the catalogue fills the gaps."""
    described = descriptions.get(result.key)
    name = result.label
    while described is None and " " in name:
        name = name.rpartition(" ")[0]
        if whole := descriptions.get((result.suite, name)):
            described = structs.replace(whole, display_name="", group="")
    stated = {k: v for k, v in structs.asdict(result.info).items() if v or v == 0}
    info = structs.replace(described or Info(), **stated)
    group, title = (
        one and marked_name(one, result.without_gpu) for one in (info.group, info.display_name)
    )
    return structs.replace(info, group=group, display_name=title)


def _common(members: Sequence[Info]) -> Info:
    return Info(
        tags=tuple(sorted({tag for info in members for tag in info.tags})),
        unstable=members[0].unstable,
        range_min=members[0].range_min,
        range_max=members[0].range_max,
    )


def _described(kind: str, name: str, info: Info) -> dict[str, Any]:
    return {
        "type": kind,
        "description": info.description or None,
        "notes": info.notes or None,
        "unstable": info.unstable or None,
        "tags": list(info.tags),
        "range_min": info.range_min,
        "range_max": info.range_max,
        "display_name": info.display_name or name,
        "explicit_group": info.group,
    }
