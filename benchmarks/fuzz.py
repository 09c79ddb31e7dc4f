"""Feed damaged input to one of the parsers, and report tracebacks and hangs.

    python benchmarks/fuzz.py readers|config|comment [--seconds 600] [--seed 0] [--keep DIR]
    python benchmarks/fuzz.py FORMAT... [--seconds 300]    # a process each; "formats" is all

Inputs are mutations of small valid ones, and of earlier mutants that gave a new kind of answer.
A parser may accept an input or raise InputError. Anything else is a finding, and so is taking
over two seconds of CPU time. Exits 1 if there are findings.
"""

import argparse
import json
import random
import re
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from steadybench.formats.registry import READERS
from steadybench.model.errors import InputError

ROOT = Path(__file__).parents[1]
HANG_SECONDS = 2
LONGEST = 200_000  # bytes: enough for quadratic work to show
MOST_RESULTS = 3000  # in place of the real limit, up to which linear work alone looks like a hang
MOST_SEEDS = 3000
TOKENS = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"'(),-.:;=[\\]{|}#%*`<>/$\xff"),
    *b"nan -nan NaN inf -Infinity 1e999 1e308 -1e308 1e-999 -0 0 -1 1,5 1_0 0x10 null true".split(),
    *b'[] {} "" [[]] [{}] {"a":1} \\ud800 \\u0000 \\n \x1b[31m \x1b] \xef\xbb\xbf ../ ~x'.split(),
    *b"{0} {x} {{ (?P<x> (a*)* a{99999999999} 0001-01-01T00:00:00+23:59 -- ```".split(),
    b"9" * 5000,
    *(character.encode() for character in "٣²İß\u2028\u202e"),
]
WORD = re.compile(rb'"[^"\n]*"|[\w.+-]+|\[[^\[\]]*\]|\{[^{}]*\}')


class Seed(NamedTuple):
    kind: str
    data: bytes


class Target(NamedTuple):
    seeds: list[Seed]
    parse: Callable[[Seed], object]  # returns a summary of its answer


class HangError(BaseException):
    pass


def readers_target(scratch: Path, formats: Sequence[str] = READERS) -> Target:
    from steadybench.formats import limits, readers, upstream, upstream_export
    from steadybench.model.run import Run
    from steadybench.store import files

    sys.path.append(str(ROOT / "tests"))
    import layouts
    import outputs

    limits.MAX_RESULTS = MOST_RESULTS
    blank = upstream.from_upstream({"results": []})

    def parse(seed: Seed) -> object:
        text = seed.data.decode(errors="replace")
        benchmark = outputs.benchmark(seed.kind, unit="ms" if len(text) % 2 else None)
        if len(text) % 5 == 0 and (known := readers.reader_for(seed.kind).metrics):
            benchmark = benchmark.changed(metrics=known[::-1])
        readers.failure_in(benchmark, text)
        output, traits = readers.output_of(text, "input"), readers.reader_for(seed.kind)
        readers.looks_like(output)
        if seed.kind == "upstream":
            run = upstream.decode(seed.data, "input")
        elif traits.history and (snapshots := traits.history(output)):
            readings = snapshots[0].readings
            results = tuple(readers.saved_results(benchmark.interpretation, readings, "s", "input"))
            run = Run(name="fuzz", date=blank.date, machine="rig", results=results)
        else:
            results = tuple(readers.read_output(benchmark, text, "input", text[-4000:]))
            run = Run(name="fuzz", date=blank.date, machine="rig", results=results)
        # Whatever is accepted must be fit to store, print and export.
        json.dumps([run.to_json(), upstream_export.to_upstream(run)], allow_nan=False)
        try:
            files.decode(files.encode(run), Run, scratch)
        except InputError as error:
            raise AssertionError(f"stored, but cannot be read back: {error}") from None
        return sorted({(r.status, kind_of(r.reason or ""), len(r.notes)) for r in run.results})

    seeds = [Seed(sample.format, sample.text.encode()) for sample in outputs.SAMPLES.values()]
    for file in sorted((ROOT.parent / "shared" / "samples").glob("*/*")):
        if 200 < file.stat().st_size < 8000:
            seeds += [Seed(name, file.read_bytes()) for name in (file.parent.name, file.stem)]
    seeds.append(Seed("github-action-benchmark", layouts.data_js(("ab12", 1, 1.5)).encode()))
    return Target([seed for seed in seeds if seed.kind in formats], parse)


def config_target(scratch: Path) -> Target:
    from steadybench.suites.config import load_config

    def parse(seed: Seed) -> object:
        (file := scratch / "steadybench.toml").write_bytes(seed.data)
        config = load_config(file)
        return len(config.benchmarks), len(config.variants), len(config.suites)

    texts = [file.read_bytes() for file in sorted(ROOT.glob("examples/*/*.toml"))]
    for page in sorted(ROOT.glob("docs/*.md")):
        texts += re.findall(rb"```toml\n(.*?)```", page.read_bytes(), re.DOTALL)
    return Target([Seed("config", text) for text in texts], parse)


def comment_target(scratch: Path) -> Target:
    from steadybench.github.command import USAGE, parse_command

    def parse(seed: Seed) -> object:
        command = parse_command(seed.data.decode(errors="replace"))
        return command and re.findall(r"\w+=(?:None|False|\(\)|\{\})", repr(command))

    texts = [
        USAGE,
        "/benchmark",
        "Looks good.\r\n/benchmark --filter 'Submit.*(in|out)' --iterations=5\r\nThanks",
        '/benchmark ab --env UR_L0_DEBUG="1 2" --save mine --compare Baseline --preset Minimal',
        "> /benchmark\n```\n/benchmark\n```\n<!-- /benchmark -->\n/benchmark --help",
        *(f"/benchmark {flag} x" for flag in re.findall(r"--[\w-]+", USAGE)),
    ]
    return Target([Seed("comment", text.encode()) for text in texts], parse)


TARGETS = {"readers": readers_target, "config": config_target, "comment": comment_target}


def mutated(data: bytes, other: bytes, chance: random.Random) -> bytes:
    start = chance.randint(0, len(data))
    end = start + chance.choice((0, 1, 1, 3, 10, 60))
    if chance.random() < 0.5 and (word := WORD.search(data, start)):
        start, end = word.span()
    elif chance.random() < 0.2:
        start, end = data.rfind(b"\n", 0, start) + 1, data.find(b"\n", start) + 1 or len(data)
    borrowed = chance.randint(0, len(other))
    word = WORD.search(other, borrowed)
    piece = chance.choice(
        (
            b"",
            data[start:end] * 2,
            data[start:end].swapcase(),
            chance.choice(TOKENS),
            chance.choice(TOKENS),
            b'"' + chance.choice(TOKENS) + b'"',
            word[0] if word else b"",
            other[borrowed : borrowed + 80],
        )
    )
    if chance.random() < 0.01:
        piece *= LONGEST // (len(piece) + 1)
    return data[:start] if chance.random() < 0.03 else (data[:start] + piece + data[end:])


def kind_of(message: str) -> str:
    """A message without the parts that quote the input."""
    return re.sub(r"""\d+|['"].*""", "", message[:80], flags=re.DOTALL)[:50]


def interrupt(number: int, frame: object) -> None:
    raise HangError


def answer_to(target: Target, seed: Seed) -> str:
    signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
    try:
        return str(target.parse(seed))
    except InputError as error:
        return kind_of(str(error).rpartition("steadybench.toml")[2])
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def fuzz(name: str, target: Target, seconds: float, chance: random.Random, keep: Path) -> int:
    signal.signal(signal.SIGPROF, interrupt)
    seeds, answers, findings, count = list(target.seeds), set(), set(), 0
    deadline, cpu_before = time.monotonic() + seconds, time.process_time()
    while time.monotonic() < deadline:
        kind, data = chance.choice(target.seeds if chance.random() < 0.5 else seeds)
        for _ in range(chance.choice((1, 1, 2, 4))):
            data = mutated(data, chance.choice(seeds).data, chance)[: 2 * LONGEST]
        seed, count = Seed(kind, data), count + 1
        try:
            answer = kind, answer_to(target, seed)
        except (Exception, HangError) as error:
            frames = traceback.extract_tb(error.__traceback__)
            last = [f for f in frames if "steadybench" in f.filename][-1:] or frames[-1:]
            finding = f"{type(error).__name__} at {last[0].filename}:{last[0].lineno}"
            if finding not in findings:
                findings.add(finding)
                keep.mkdir(parents=True, exist_ok=True)
                (file := keep / f"{len(findings)}.{kind}").write_bytes(data)
                print(f"{finding}: {error!s:.200}\n  input: {file}", flush=True)
            continue
        if answer not in answers and len(data) < 10_000 and len(seeds) < MOST_SEEDS:
            seeds.append(seed)
        answers.add(answer)
    cpu = time.process_time() - cpu_before
    print(
        f"{name}: {count:,} inputs in {seconds:g} s ({cpu:.0f} s of CPU): "
        f"{len(answers):,} kinds of answer, {len(findings)} findings",
        flush=True,
    )
    return len(findings)


def findings_in(name: str, arguments: argparse.Namespace) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        target = TARGETS.get(name, partial(readers_target, formats=[name]))(Path(scratch))
        return fuzz(name, target, arguments.seconds, random.Random(arguments.seed), arguments.keep)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("targets", nargs="+", choices=[*TARGETS, "formats", *READERS])
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, help="default: all at once")
    parser.add_argument("--keep", type=Path, default=Path(".steadybench/fuzz"), metavar="DIR")
    arguments = parser.parse_args()
    names = READERS if "formats" in arguments.targets else arguments.targets
    with ProcessPoolExecutor(arguments.jobs or len(names)) as pool:
        sys.exit(any(list(pool.map(partial(findings_in, arguments=arguments), names))))


if __name__ == "__main__":
    main()
