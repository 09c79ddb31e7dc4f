"""The manual, run as it is written.

Each page gets an empty folder, and its blocks are taken in order. A block whose first line is a
comment that names a file is saved as that file. The `$` lines of a `console` block are run, and so
is any other `python` block. An `sh` block needs a GPU, a toolchain or a cluster, so only its flags
are checked. Most pages measure only briefly. The README and the tutorial measure as they would for
a user, and their commands must print the lines that are shown, but for the figures in them.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from steadybench.cli.main import COMMANDS
from steadybench.probe.backends import BACKENDS

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")])
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))

IN_FULL = (ROOT / "README.md", ROOT / "docs/tutorial.md")
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)  # and what it is shown to print
FIGURE = re.compile(r"\b[0-9a-f]{10,}\b|[-+]?\d[\d.]*|\b(?:ns|us|μs|ms|s)\b")

# The entry point, with fewer launches and shorter warm-ups. No figure of theirs is looked at.
BRIEFLY = """
from steadybench.runner import settings
from steadybench.runner.sampling import scheduler
settings.DEFAULT_LAUNCHES, scheduler.USUAL_PAIRS = 1, 5
from steadybench.runner.sampling import convergence
from steadybench.runner.serving import blocks, long_run, turn_length
convergence._MOST_QUICK_PAIRS, long_run._SECONDS_FROM = 5, {0: 0.005}
blocks.LONGEST_CASE = turn_length._LONG_SECONDS = 0
from steadybench.tasks.measure import ab_stop_rule
ab_stop_rule._MAY_DIFFER = ()
from steadybench.cli.main import main
main()
"""


def brief(line):
    if not re.match("steadybench (run|ab|calibrate) ", line):
        return line
    return shlex.join([sys.executable, "-P", "-c", BRIEFLY]) + line.removeprefix("steadybench")


def run_line(line, shown=""):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path}
    for role in "AUTHOR", "COMMITTER":
        environment |= {f"GIT_{role}_NAME": "Reader", f"GIT_{role}_EMAIL": "reader@example.com"}
    done = subprocess.run(line, shell=True, env=environment, capture_output=True, text=True)
    # Real timings may well give a regression.
    codes = (3,) if " failed: " in shown else (0, 1)
    assert done.returncode in codes and "Traceback" not in done.stderr, f"{line}\n{done.stderr}"
    check_output(shown, done.stdout + done.stderr)


def check_output(shown, printed):
    """Each line that is shown starts a printed one, in order. Figures and units may differ."""

    def wording(text):
        return (" ".join(FIGURE.sub("#", line).split()) for line in text.splitlines())

    rest = wording(printed)
    for line in wording(shown):
        is_cut = line in ("", "...")
        assert is_cut or any(one.startswith(line) for one in rest), f"{line}\n{printed}"


def check_flags(cli, line):
    program, *words = shlex.split(line, comments=True) or [""]
    if program == "make":
        assert re.search(rf"^{words[0]}:", (ROOT / "Makefile").read_text(), re.MULTILINE), line
    elif Path(program).name == "steadybench":
        outcome = cli(*words, "--help")
        assert outcome.code == 0, f"{line}\n{outcome.err}"


@each_page
def test_its_commands_work(page, cli):
    for language, text in BLOCK.findall(page.read_text()):
        lines = text.replace("\\\n", " ").splitlines()
        for line, shown in COMMAND.findall("\n".join([*lines, ""])) * (language == "console"):
            run_line(line, shown) if page in IN_FULL else run_line(brief(line))
        if name := re.fullmatch(r"(?:#|//) (\S+\.(?:toml|py|c|cpp))", lines[0]):
            Path(name[1]).write_text(text)
        elif language == "python":
            exec(text, {})
        for line in lines * (language == "sh"):
            check_flags(cli, line)


@each_page
def test_its_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", BLOCK.sub("", target.read_text()), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{file}#{anchor}"


def test_a_wrong_flag_would_be_noticed(cli):
    with pytest.raises(AssertionError):
        check_flags(cli, "steadybench run --no-such-flag")


def test_output_that_is_no_longer_true_would_be_noticed():
    check_output("regressed  1.2  3.4 ms\n...\nat 9e9121b712", "regressed 8 25 us x\nat 1afa15e602")
    with pytest.raises(AssertionError):
        check_output("regressed 1.2 3.4 ms", "unchanged 1.2 3.4 ms")


def test_every_page_and_command_is_listed():
    readme, commands = ((ROOT / name).read_text() for name in ("README.md", "docs/commands.md"))
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []
    assert [name for name in COMMANDS if f"`{name}" not in commands] == []


def test_every_back_end_is_named_where_its_flag_is(cli):
    for text in cli("run", "--help").out, (ROOT / "docs/commands.md").read_text():
        [line] = re.findall(r"--backend NAME.*", text)
        assert BACKENDS.keys() <= set(re.findall(r"\w+", line))
