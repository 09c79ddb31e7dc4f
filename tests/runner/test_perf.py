import pytest

from steadybench.model.profile import Frame
from steadybench.runner.observers.perf import read_samples

MAIN, WORK = Frame("main", "bench"), Frame("work", "bench")


def script(leaf, stack):
    return (
        f"           bench  10.000100:        300 {leaf}:      55d0 work (/opt/bench)\n"
        f"bench  10.000200:       7000 {stack}: \n"
        "\t    1139 work (/opt/bench)\n"
        "\t    11a0 main (/opt/bench)\n\n"
    )


@pytest.mark.parametrize("event", ["{}", "{}:u", "cpu_core/{}/", "cpu_atom/{}/u", "cpu_core/{}:u/"])
def test_samples_are_read_whichever_kind_of_core_took_them(event):
    sampled = read_samples(script(event.format("leaf"), event.format("stack")))
    assert (sampled.own, sampled.stacks) == ({WORK: 300}, {(MAIN, WORK): 7000})
