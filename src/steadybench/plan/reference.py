"""A run's reference, pinned and tied to the history of the pins before it."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec import structs

from steadybench.model.errors import InputError
from steadybench.model.notes.planning import Referring
from steadybench.model.plan import Plan, Variant
from steadybench.model.reference import Link, Pin, Reference
from steadybench.model.result import Key
from steadybench.model.run import Run
from steadybench.model.secrets import masked, unmasked
from steadybench.plan import known_pins
from steadybench.plan.differences import digest_of, program_of
from steadybench.suites.config import Config

Planner = Callable[[Variant], Plan]

_MOST_BRIDGES = 2  # results that a filter left out may still hang on an older pin


def with_reference(
    plan: Plan,
    variant: Variant,
    config: Config,
    planned: Planner,
    history: Sequence[Run],
    machine: str,
) -> Plan:
    """`plan`, to be measured beside `variant`, and once beside any pin that this has replaced.

    `history` is oldest first.
    """
    pinned = planned(variant)
    pin = _pin_of(variant, config, pinned, plan)
    known_pins.remember(pin, config.folder)
    earlier = _latest_links(history, {one.key for one in plan.benchmarks}, machine)
    latest, links = earlier.pop(pin.id, (pin, {}))
    references = [Reference(pin=pin, benchmarks=pinned.benchmarks, links=links)]
    notes: list[str] = [
        Referring.SHARED_PROGRAM(program=Path(path).name)
        for path in _replaced(latest, pin.programs)
    ]
    for old, links in list(earlier.values())[:_MOST_BRIDGES]:
        try:
            benchmarks = _planned_again(old.id, variant, config, planned, plan).benchmarks
        except InputError as error:
            notes.append(Referring.NOT_BRIDGED(why=str(error).partition("\n")[0]))
        else:
            references.append(Reference(pin=old, benchmarks=benchmarks, links=links))
            notes.append(Referring.MOVED())
    notes = list(dict.fromkeys([*plan.notes, *notes]))
    return structs.replace(plan, references=tuple(references), notes=tuple(notes))


def _pin_of(variant: Variant, config: Config, pinned: Plan, subject: Plan) -> Pin:
    """A program that the subject runs too is the harness, and no part of what is pinned."""
    programs, shared = _programs(pinned), _programs(subject)
    if pinned.commit and (config.sources or variant.ref):
        source = (variant.ref or "").partition(":")[0]
        ref = f"{source}:{pinned.commit.hash}" if source in config.sources else pinned.commit.hash
        variant = structs.replace(variant, ref=ref)
        # A commit is the same pin however often it is built.
        programs = {path: digest for path, digest in programs.items() if path in shared}
    own = sorted(digest for path, digest in programs.items() if path not in shared)
    # Masked first: a rotated token moves no pin, and the id gives no secret away.
    fields = msgspec.to_builtins(structs.replace(variant, name=""), enc_hook=str)
    said = masked({name: value for name, value in fields.items() if value}, inherited=False)
    identity = hashlib.sha256(msgspec.json.encode([said, own], order="sorted")).hexdigest()[:12]
    return Pin(name=variant.name, id=identity, variant=masked(said), programs=programs)


def _programs(plan: Plan) -> dict[str, str]:
    paths = {program_of(benchmark.launch) for benchmark in plan.benchmarks}
    return {str(path): digest_of(path) for path in paths if path}


def _replaced(pin: Pin, programs: dict[str, str]) -> Iterator[str]:
    return (path for path, digest in pin.programs.items() if programs.get(path, digest) != digest)


def _planned_again(
    pin_id: str, current: Variant, config: Config, planned: Planner, subject: Plan
) -> Plan:
    """A stored run says only which pin it had. What that launches comes from our own record."""
    if (pin := known_pins.recall(pin_id, config.folder)) is None:
        raise InputError("this machine has no record of the one before")
    fields = unmasked(pin.variant, msgspec.to_builtins(current, enc_hook=str))
    try:
        variant = msgspec.convert(fields, Variant, dec_hook=lambda kind, text: kind(text))
    except msgspec.ValidationError as error:
        raise InputError(f"the one before cannot be read: {error}") from None
    plan, shared = planned(variant), _programs(subject)
    for path in _replaced(pin, _programs(plan)):
        if path not in shared:
            raise InputError(f"{path} is no longer the program that it was")
    return plan


def _latest_links(
    history: Sequence[Run], benchmarks: set[Key], machine: str
) -> dict[str, tuple[Pin, dict[Key, Link]]]:
    """For each result, where it stood beside the last pin that it was measured with."""
    found: dict[str, tuple[Pin, dict[Key, Link]]] = {}
    seen: set[Key] = set()
    for run in reversed(history):
        for result in run.results:
            wanted = result.benchmark_key in benchmarks and run.machine_of(result) == machine
            if run.reference and wanted and result.reference_line and result.key not in seen:
                seen.add(result.key)
                _, links = found.setdefault(run.reference.id, (run.reference, {}))
                links[result.key] = Link(result.reference_line, result.reference_scale)
    return found
