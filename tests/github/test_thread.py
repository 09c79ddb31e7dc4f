import re

from report_scenes import Page, comparison_of, row

from steadybench.github.thread import ANSWER_LIMIT, Answer, with_answer
from steadybench.report.render import render_comparison


def answer(number, rows=1):
    slow = [row(f"slow {n}".ljust(80, "x"), 1.0, 2.0, "regressed") for n in range(rows)]
    report = render_comparison(comparison_of(slow), "markdown", limit=ANSWER_LIMIT - 100)
    return Answer(str(number), f"title {number} --> <b>", f"## Head\n\nasked {number}\n\n{report}")


def thread_of(*answers):
    text = ""
    for each in answers:
        text = with_answer(text, each)
    return text


def test_earlier_answers_stay_whole_and_folded():
    text = thread_of(answer(1), answer(2), answer(3))
    assert re.findall(r"asked (\d)", text) == ["3", "2", "1"]
    assert re.findall(r"Earlier: (.*)", Page(text).text) == ["title 2 --> <b>", "title 1 --> <b>"]
    assert answer(1).text.strip() in text


def test_a_job_that_ends_late_replaces_its_own_answer_in_place():
    text = thread_of(Answer("1", "", "running 1"), Answer("2", "", "running 2"))
    text = with_answer(text.replace("\n", "\r\n"), Answer("1", "", "verdict 1"))
    assert re.findall(r"\w+ \d$", text, re.MULTILINE) == ["running 2", "verdict 1"]


def test_large_answers_are_shortened_and_then_dropped_but_always_fit():
    large, text = answer(0, rows=1000), ""
    for number in range(1, 100):
        text = with_answer(text, large._replace(id=str(number), title=f"title {number}"))
        assert len(text) < 65_400
        if number == 3:
            assert Page(text).text.count("1000 regressed") == 3
            assert text.count("Shortened to fit") == 2
    assert large.text.strip() in text
    assert "Earlier: title 98" in Page(text).text
    assert text.endswith("Older answers did not fit; their jobs' summaries have them._")
