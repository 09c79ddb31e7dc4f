"""Does `ab --count valgrind` find 0.3% more work, and its function, on a loaded machine?

    python benchmarks/counts.py [--tries N]

A busy loop runs on every core throughout. The baseline is the verdict on time of the same `ab`.
Exits 1 unless each try finds it in under 30 s, and none finds anything without it.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import trials
from programs import output_of

from steadybench.bench.launch import INCLUDE

SOURCE = """
#include <steadybench.h>
static volatile unsigned long state;
#define STAGE(name) __attribute__((noinline)) void name(long n) { while (n--) state += n; }
STAGE(encode)
STAGE(validate)
static void submit(long checks) { encode(7000); validate(checks); }
STEADYBENCH_CASE(submitting) {
  long checks = atol(getenv("CHECKS"));
  STEADYBENCH_LOOP { submit(checks); }
}
int main(int argc, char **argv) {
  if (argc == 1) return steadybench_main();
  long checks = atol(getenv("CHECKS"));
  for (int i = 0; i < 5000; ++i) submit(checks);
}
"""
KINDS = {
    "a command": 'command = "./bench once"',
    "a C case": 'command = "./bench"\nformat = "serve"',
}
SECONDS = 30


def met(folder: Path, kind: str, checks: int, tries: int) -> bool:
    (folder / "steadybench.toml").write_text(f'[[benchmark]]\nname = "b"\n{KINDS[kind]}\n')
    sides = "--base-env", "CHECKS=3000", "--new-env", f"CHECKS={checks}", "--new-env", "OTHER=1"
    words = "ab", "--count", "valgrind", *sides, "--no-save", "--format", "json"
    taken = [trials.command(*words, cwd=folder) for _ in range(tries)]
    timed, counted = zip(*(one.rows for one in taken), strict=True)
    firsts = Counter(next((one["name"] for one in row["causes"]), None) for row in counted)
    verdicts, longest = Counter(row["verdict"] for row in counted), max(t.seconds for t in taken)
    print(
        f"{kind}, {trials.median_of(counted, 'change'):+.2%}: count {dict(verdicts)}, "
        f"naming {dict(firsts)}; time {dict(Counter(row['verdict'] for row in timed))}; "
        f"{longest:.1f} s at most",
        flush=True,
    )
    verdict, name = ("regressed", "validate") if checks > 3000 else ("unchanged", None)
    return verdicts[verdict] == firsts[name] == tries and longest < SECONDS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--tries", type=int, default=10)
    tries = parser.parse_args().tries
    with tempfile.TemporaryDirectory() as name, ExitStack() as load:
        Path(name, "bench.c").write_text(SOURCE)
        output_of(["cc", "-O2", "-fno-ipa-icf", f"-I{INCLUDE}", "bench.c", "-o", "bench"], cwd=name)
        for _ in os.sched_getaffinity(0):
            loop = load.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            load.callback(loop.kill)
        outcomes = [
            met(Path(name), kind, checks, tries) for kind in KINDS for checks in (3030, 3000)
        ]
    sys.exit(not all(outcomes))


if __name__ == "__main__":
    main()
