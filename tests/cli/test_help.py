"""`--help`: commands and flags stand under the task that they serve."""

import re

import pytest

from steadybench.cli.help import FLAG_SECTIONS
from steadybench.cli.main import COMMANDS


def sections(text):
    """The first word of each entry, by heading."""
    parts = re.split(r"^(\S.*):$", text, flags=re.MULTILINE)[1:]
    entries = (re.findall(r"^  (\S+?),?(?: |$)", part, re.MULTILINE) for part in parts[1::2])
    return dict(zip(parts[::2], entries, strict=True))


def test_every_command_is_under_one_task(cli):
    found = sections(cli("--help").out)
    del found["Options"]
    assert sorted(name for names in found.values() for name in names) == sorted(COMMANDS)
    assert found["Come from Intel's scripts"] == ["export", "to_hist"]


@pytest.mark.parametrize("command", ["run", "ab"])
def test_every_flag_of_the_long_lists_has_a_section(cli, command):
    found = sections(cli(command, "--help").out)
    assert found["Options"] == ["-h"]
    assert "--pytest" in found["What to measure"]
    assert list(found)[-1] == "Flags of Intel's scripts"
    assert "--umf" in found["Flags of Intel's scripts"]


def test_the_sections_name_only_flags_that_exist_and_each_once(cli):
    named = " ".join(FLAG_SECTIONS.values()).split()
    found = (sections(cli(command, "--help").out) for command in ("run", "ab"))
    shown = {flag for own in found for flags in own.values() for flag in flags}
    assert len(named) == len(set(named))
    assert set(named) <= shown


@pytest.mark.parametrize("command", COMMANDS)
def test_no_help_calls_intels_scripts_upstream(cli, command):
    assert "upstream's" not in cli(command, "--help").out.lower()
