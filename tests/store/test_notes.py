"""A note keeps its kind and facts wherever it is kept, and its wording decides nothing."""

import copy
import json
import pickle
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from steadybench.model.notes.measuring import Ending, Measuring, Serving
from steadybench.model.result import Result
from steadybench.model.run import Run
from steadybench.store import files
from steadybench.store.cache import Cache

FORMAT_1C = Path(__file__).parent / "format-1c"
TIMEOUT = Ending.TIMEOUT(seconds=0.5)


def failed(reason):
    result = Result(suite="s", label="a", status="failed", reason=reason, notes=(reason, "text"))
    return Run(name="n", date=datetime(2025, 3, 1, tzinfo=UTC), machine="m", results=(result,))


def read_back(run, edit=lambda text: text):
    Path("run.json").write_text(edit(files.encode(run).decode()))
    return files.read_run(Path("run.json"))


def cached(run):
    Cache(Path()).save("slot", "key", {"runs": [run]})
    return Cache(Path()).load("slot", "key", dict[str, list[Run]])["runs"][0]


def test_only_its_kind_makes_a_note_of_a_kind():
    assert Ending.TIMEOUT.is_kind_of(TIMEOUT)
    assert Ending.TIMEOUT.is_kind_of(Serving.SILENT(problem=TIMEOUT, awaited="an answer"))
    assert not Ending.TIMEOUT.is_kind_of("timeout after 0.5 s")
    assert not Ending.STOPPED.is_kind_of(Ending.ENDLESS(gibibytes=1))


@pytest.mark.parametrize(
    "kept", [read_back, cached, copy.deepcopy, lambda run: pickle.loads(pickle.dumps(run))]
)
def test_a_note_comes_back_with_its_kind_and_facts(kept):
    [result] = kept(failed(TIMEOUT)).results
    assert result.notes == ("timeout after 0.5 s", "text")
    for note in (result.reason, result.notes[0]):
        assert (note.kind, note.facts) == (Ending.TIMEOUT, {"seconds": 0.5})


def test_an_elaborated_note_comes_back_with_its_cause():
    reason = read_back(failed(Serving.SILENT(problem=TIMEOUT, awaited="it"))).results[0].reason
    assert Serving.SILENT.is_kind_of(reason) and Ending.TIMEOUT.is_kind_of(reason)


def test_a_stored_note_gets_todays_wording():
    run = read_back(failed(TIMEOUT), lambda text: text.replace(TIMEOUT, "it took too long"))
    assert run.results[0].reason == TIMEOUT


@pytest.mark.parametrize(
    ("old", "new"),
    [("Ending.TIMEOUT", "Gone.KIND"), ('"seconds"', '"minutes"'), (":0.5}", ":[null]}")],
)
def test_a_note_whose_kind_or_facts_have_changed_reads_as_it_was_written(old, new):
    def edit(text):
        assert old in text
        return text.replace(old, new)

    assert read_back(failed(TIMEOUT), edit).results[0].reason == "timeout after 0.5 s"


@pytest.mark.parametrize(
    "note",
    [
        Measuring.CROWDED(share=np.float64(0.3)),
        Measuring.CROWDED(share=float("inf")),
        Measuring.GAPS(seen=np.int64(1), launches=2),
        Serving.MALFORMED(error=ValueError("no label")),
        Serving.UNASKED(line="é'\\" * 100),
    ],
)
def test_any_fact_can_be_stored(note):
    reason = read_back(failed(note)).results[0].reason
    assert (reason, reason.kind) == (note, note.kind)


def test_facts_keep_no_more_than_the_sentence_shows():
    for line in ("HF_TOKEN=abc123", f"{'.' * 100} abc123"):
        assert b"abc123" not in files.encode(failed(Serving.UNASKED(line=line)))


def test_json_for_users_has_plain_sentences():
    [result] = failed(TIMEOUT).to_json()["results"]
    assert type(result["reason"]) is type(result["notes"][0]) is str


def test_format_1_is_parsed_and_format_2_is_not():
    plain = failed("timeout after 0.5 s")
    assert not Ending.TIMEOUT.is_kind_of(read_back(plain).results[0].reason)
    old = read_back(plain, lambda text: json.dumps(json.loads(text) | {"format": 1}))
    assert old.results[0].reason.facts == {"seconds": 0.5}


def test_a_stored_note_whose_kind_is_gone_keeps_its_sentence():
    rows = files.read_comparison(next(FORMAT_1C.glob("ab/commands/*"))).rows
    notes = [note for row in rows for note in row.notes]
    assert "peak memory 1.0 → 55.6 MiB (--metric max_rss would judge it)" in notes


def test_a_change_that_repeated_under_format_1_was_measured_twice():
    runs = map(files.read_run, FORMAT_1C.glob("runs/nightly/*"))
    again = [(r.label, r.measurements) for run in runs for r in run.results if r.measurements]
    assert again == [("copy", (1300, 1300))]
