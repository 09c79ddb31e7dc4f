"""Units: which convert into which, and which direction is better."""

import re
from functools import lru_cache

_SECONDS = {
    spelling: size
    for size, spellings in {
        1e-15: "fs",
        1e-12: "ps psec picosecond",
        1e-9: "ns nsec nanosecond",
        1e-6: "us μs usec microsecond",
        1e-3: "ms msec millisecond",
        1.0: "s sec second",
        60.0: "min minute",
        3600.0: "h hour",
        86400.0: "day",
    }.items()
    for spelling in spellings.split()
}
_PREFIXES = {
    spelling: size
    for size, spellings in {
        1e3: "k K kilo Kilo thousand",
        1e6: "M mega Mega million",
        1e9: "G giga Giga billion",
        1e12: "T tera Tera trillion",
        1e15: "P peta Peta",
        1e18: "E exa Exa",
        2.0**10: "Ki ki kibi Kibi",
        2.0**20: "Mi mebi Mebi",
        2.0**30: "Gi gibi Gibi",
        2.0**40: "Ti tebi Tebi",
        2.0**50: "Pi pebi Pebi",
    }.items()
    for spelling in spellings.split()
}
# Only for what is not counted: there is no thousandth of a byte, so "mB" is a slip.
_FRACTIONS = {"m": 1e-3, "u": 1e-6, "μ": 1e-6, "\N{MICRO SIGN}": 1e-6, "n": 1e-9, "p": 1e-12}
# Letter case matters here: "Mb" is bits, "MB" is bytes.
_SYMBOLS = {"B": "byte", "b": "bit", "J": "joule", "W": "watt", "t": "token"}
_SYNONYMS = {"tok": "token", "instr": "instruction", "elem": "element", "req": "request"}
_DIVISIBLE = {"joule", "watt"}
_COSTS = {"time", "byte", "instruction", "cycle", "alloc", "allocation", "joule"}
_PIECES_OF_WORK = {"op", "item", "token", "iter", "iteration", "call", "element", "request"}
_NAMED = {*_COSTS, *_PIECES_OF_WORK, *_DIVISIBLE, "bit", "flop", "iop", "hz", "frame"}
# Rates that are written as one word: "Gbps", "TFLOPS", "kIOPS", "GOPS", "fps".
_ONE_WORD_RATE = re.compile(
    r"(\w{0,2}[bB])ps|(?i:([kmgtpe]?) ?(flop|iop)s)|([kKMGTP]OP)S|(fps|FPS)"
)
# A simulation's time over the clock's, and the reverse.
_SIMULATED = {"ns/day": False, "us/day": False, "hour/ns": True}

_Sizes = dict[str, float]  # by kind. "Mfoo" may be a kind of its own, or a million "foo".


@lru_cache(maxsize=1024)
def _sizes(unit: str) -> _Sizes:
    unit = unit.strip().removeprefix("bw ").replace(" per ", "/")
    if rate := _ONE_WORD_RATE.fullmatch(unit):
        amount = rate[1] or rate[4] or (f"{rate[2].upper()}{rate[3]}" if rate[3] else "frame")
        unit = f"{amount}/s"
    amount, slash, per = unit.partition("/")
    if not slash:
        return _simple_sizes(unit)
    return {
        f"{top}/{bottom}": size / divisor
        for top, size in _simple_sizes(amount.strip()).items()
        for bottom, divisor in _simple_sizes(per.strip()).items()
    }


def _simple_sizes(unit: str) -> _Sizes:
    if (whole := _kind(unit)) in _SECONDS:
        return {"time": _SECONDS[whole]}
    sizes = {whole: 1.0}
    for prefix, size in (_PREFIXES | _FRACTIONS).items():
        if unit.startswith(prefix) and (rest := unit.removeprefix(prefix).strip()):
            kind = _kind(rest)
            if size > 1 or kind in _DIVISIBLE:
                sizes[kind] = size
    return next(({kind: size} for kind, size in sizes.items() if kind in _NAMED), sizes)


def _kind(word: str) -> str:
    folded = word.casefold()  # also turns the micro sign into the Greek letter
    singular = folded.removesuffix("s") if len(folded) > 2 else folded
    if singular in _SECONDS or singular in _NAMED or len(word) > 3:
        return _SYNONYMS.get(singular, singular)
    return _SYMBOLS.get(word) or _SYNONYMS.get(singular, word)


def conversion(source: str, target: str) -> float | None:
    """What to multiply a value in `source` by to have it in `target`; None if nothing will do."""
    if source == target:
        return 1.0
    old, new = _sizes(source), _sizes(target)
    kind = next((kind for kind in old if kind in new), None)
    if kind is None or lower_is_better(source) != lower_is_better(target):
        return None
    return float(f"{old[kind] / new[kind]:.15g}")  # so that 1 ms is 1000 us to the last digit


def _amount_and_per(unit: str) -> tuple[str, str]:
    amount, _, per = next(iter(_sizes(unit))).partition("/")
    return amount, per


def lower_is_better(unit: str) -> bool | None:
    """True for times and other costs, False for rates, None where the unit does not say."""
    amount, per = _amount_and_per(unit)
    if amount == per == "time":
        return _SIMULATED.get(unit.strip().lower())
    if amount == "time" or (amount in _COSTS and (not per or per in _PIECES_OF_WORK)):
        return True
    return False if per == "time" or (amount in {"hz", "flop"} and not per) else None


def is_time(unit: str) -> bool:
    """Also a time for each piece of work, such as "ns/op"."""
    return _amount_and_per(unit)[0] == "time" and bool(lower_is_better(unit))


def cannot_be(value: float, unit: str) -> bool:
    """Programs print 0 or -1 for "none". A count, a size or a share may rightly be either."""
    return value <= 0 and (is_time(unit) or (value < 0 and lower_is_better(unit) is False))


def format_value(value: float, unit: str = "") -> str:
    """Four significant digits and the unit, the same in every locale."""
    number = f"{value:.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"
    return f"{number} {unit}".rstrip()
