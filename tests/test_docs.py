"""The manual, run as it is written.

Each page gets an empty folder, and its blocks are taken in order. A block whose first line is a
comment that names a file is saved as that file. The `$` lines of a `console` block are run, and so
is any other `python` block. An `sh` block needs a GPU, a toolchain or a cluster, so only its flags
are checked. The README's commands measure for as long as they would for a user, and those of the
other pages only briefly.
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

# The entry point, with fewer launches and shorter warm-ups. No figure of theirs is looked at.
BRIEFLY = """
from steadybench.runner import settings
from steadybench.runner.sampling import scheduler
settings.DEFAULT_LAUNCHES, scheduler.USUAL_PAIRS = 1, 5
from steadybench.runner.sampling import convergence
from steadybench.runner.serving import blocks, long_run, turn_length
convergence._MOST_QUICK_PAIRS, long_run._SECONDS_FROM = 5, {0: 0.005}
blocks.LONGEST_CASE = turn_length._LONG_SECONDS = 0
from steadybench.cli.main import main
main()
"""


def brief(line):
    if not re.match("steadybench (run|ab|calibrate) ", line):
        return line
    return shlex.join([sys.executable, "-P", "-c", BRIEFLY]) + line.removeprefix("steadybench")


def run_line(line):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path}
    done = subprocess.run(line, shell=True, env=environment, capture_output=True, text=True)
    # Real timings may well give a regression.
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr, f"{line}\n{done.stderr}"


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
        if name := re.fullmatch(r"(?:#|//) (\S+\.(?:toml|py|c|cpp))", lines[0]):
            Path(name[1]).write_text(text)
        elif language == "python":
            exec(text, {})
        for line in lines:
            if language == "console" and line.startswith("$ "):
                run_line(line[2:] if page == ROOT / "README.md" else brief(line[2:]))
            elif language == "sh":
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


def test_every_page_and_command_is_listed():
    readme, commands = ((ROOT / name).read_text() for name in ("README.md", "docs/commands.md"))
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []
    assert [name for name in COMMANDS if f"`{name}" not in commands] == []


def test_every_back_end_is_named_where_its_flag_is(cli):
    for text in cli("run", "--help").out, (ROOT / "docs/commands.md").read_text():
        [line] = re.findall(r"--backend NAME.*", text)
        assert BACKENDS.keys() <= set(re.findall(r"\w+", line))
