"""A C repository in which one commit slows one function, for trying `bisect` and `profile`.

    python benchmarks/slow_repository.py FOLDER

The library queues commands as a runtime would: it validates the arguments, encodes the command
and updates a table. Every commit changes the source and the binary, and one makes validation
longer. The program speaks the serve protocol, or prints one time with --once.
"""

import json
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

SLOWED_FUNCTION = "validate_arguments"
# Rounds of one dependent chain of arithmetic, so that a share of rounds is a share of time.
ROUNDS = {SLOWED_FUNCTION: 500, "encode_command": 900, "update_table": 600}

STAGE = """
__attribute__((noinline)) uint64_t {name}(uint64_t state) {{
    for (int round = 0; round < {rounds}; round++)
        state = (state ^ (state >> 29)) * 0x9e3779b97f4a7c15u + {salt};
    return state;
}}
"""
BENCH = r"""
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

uint64_t submit(uint64_t state);
static volatile uint64_t state = 1;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_time(long iterations) {
    double *times = malloc(iterations * sizeof *times);
    for (long i = 0; i < iterations; i++) {
        double start = now();
        state = submit(state);
        times[i] = now() - start;
    }
    qsort(times, iterations, sizeof *times, ascending);
    double median = times[iterations / 2];
    free(times);
    return median;
}

int main(int argc, char **argv) {
    long index, iterations;
    if (argc > 1) {
        printf("time: %.5f us\n", median_time(10000));
        return 0;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("[{\"label\": \"submit\", \"unit\": \"us\"}]");
    while (scanf("%ld %ld", &index, &iterations) == 2)
        printf("%.5f\n", median_time(iterations));
    return 0;
}
"""
BUILD = ["cc", "-O1", "-g", "-fno-omit-frame-pointer", "-o", "bench", "bench.c", "runtime.c"]
READING = {
    "serve": 'command = ["{runtime}/bench"]\nformat = "serve"',
    "regex": 'command = ["{runtime}/bench", "--once"]\nformat = "regex"\n'
    "pattern = 'time: (\\S+) (\\S+)'",
    "wall": 'command = ["{runtime}/bench", "--once"]',
}


class Repository(NamedTuple):
    path: Path
    config: Path
    commits: list[str]  # oldest first
    culprit: str | None


def generate(
    folder: Path,
    *,
    commits: int = 64,
    slowdown: float = 0.05,
    culprit: int = 41,
    broken: Collection[int] = (31, 47),
    reading: str = "serve",
) -> Repository:
    """Make `folder`/runtime and `folder`/steadybench.toml. Commits are numbered from 0."""
    path = folder.absolute() / "runtime"
    path.mkdir(parents=True)
    stream = "".join(
        _commit(number, _runtime(number, slowdown * (number >= culprit), number in broken))
        for number in range(commits)
    )
    _git(path, "init", "--quiet", "--initial-branch=main")
    _git(path, "fast-import", "--quiet", stdin=stream)
    _git(path, "reset", "--quiet", "--hard")
    hashes = _git(path, "rev-list", "--reverse", "main").split()
    config = path.parent / "steadybench.toml"
    config.write_text(
        f'[source.runtime]\ngit = "runtime"\nbuild = {json.dumps([BUILD])}\n\n'
        f'[[benchmark]]\nname = "submit"\n{READING[reading]}\n'
    )
    return Repository(path, config, hashes, hashes[culprit] if slowdown else None)


def _runtime(number: int, slowdown: float, broken: bool) -> str:
    rounds = dict(ROUNDS)
    rounds[SLOWED_FUNCTION] += round(slowdown * sum(ROUNDS.values()))
    # The functions added so far come first, so each commit also moves the hot code.
    features = "".join(f"int feature_{n}(int x) {{ return x * {n + 3}; }}\n" for n in range(number))
    stages = "".join(STAGE.format(name=k, rounds=v, salt=number + 1) for k, v in rounds.items())
    calls = "".join(f"    state = {name}(state);\n" for name in rounds)
    return (
        f"#include <stdint.h>\n\n{features}{stages}\nuint64_t submit(uint64_t state) {{\n"
        f"{calls}    return {'stat' if broken else 'state'};\n}}\n"
    )


def _commit(number: int, runtime: str) -> str:
    def data(text: str) -> str:
        return f"data {len(text)}\n{text}\n"

    return (
        "commit refs/heads/main\n"
        f"committer generator <generator@invalid> {1_735_689_600 + 3600 * number} +0000\n"
        f"{data(f'Add feature {number}')}"
        f"M 100644 inline bench.c\n{data(BENCH)}M 100644 inline runtime.c\n{data(runtime)}"
    )


def _git(path: Path, *arguments: str, stdin: str = "") -> str:
    command = ["git", "-C", str(path), *arguments]
    return subprocess.run(command, input=stdin, text=True, check=True, capture_output=True).stdout


if __name__ == "__main__":
    made = generate(Path(sys.argv[1]))
    print(f"good {made.commits[0]}\nbad {made.commits[-1]}\nculprit {made.culprit}")
