"""What a file of cases declares."""

from __future__ import annotations

from itertools import product

TYPE_CHECKING = False  # importing `typing` would slow every launch
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, Literal, NoReturn, TypeVar, overload

    SetUp = TypeVar("SetUp", bound=Callable[..., object])
    Shown = str | int | float | bool

LONGEST_SHOWN = 60  # characters of an object's text that still make a label
_MOST_IMPLEMENTATIONS = 32
_GREATEST = 1e30


class Case:
    is_peak_memory = False  # its value is the process's peak after one call, and no time

    def __init__(self, function: Callable[..., object], chosen: dict[str, tuple[Shown, object]]):
        self.function = function
        self.name = function.__name__
        self.parameters = {name: shown for name, (shown, _) in chosen.items()}
        self.arguments = {name: value for name, (_, value) in chosen.items()}
        self.label = " ".join([self.name, *(f"{k}={v}" for k, v in self.parameters.items())])
        self.code = getattr(function, "__code__", None)  # where its faults are said to be

    def listed(self) -> dict[str, object]:
        sweep = {"parameters": self.parameters, "sweep": self.name} if self.parameters else {}
        return {"label": self.label, "unit": "ns", **sweep}

    def is_skip(self, error: BaseException) -> bool:
        return isinstance(error, Skipped)


DECLARED: list[Case] = []

if TYPE_CHECKING:

    @overload
    def case(*function: SetUp) -> SetUp: ...
    @overload
    def case(**parameters: object) -> Callable[[SetUp], SetUp]: ...


def case(*function: Any, **parameters: Any) -> Any:
    """Declares a case for each combination of the parameters' values.

    The function sets up, and returns the callable to time; or it yields that, and then cleans up.
    A parameter is a list of values, or a dict that gives each value its name in the label.
    """
    if len(function) > 1 or not all(map(callable, function)):
        raise TypeError("each parameter needs a name, as in @bench.case(n=[10, 1000])")
    axes = [_axis(name, values) for name, values in parameters.items()]

    def declare(set_up: SetUp) -> SetUp:
        for chosen in product(*axes):
            DECLARED.append(Case(set_up, dict(zip(parameters, chosen))))  # noqa: B905
        return set_up

    return declare(*function) if function else declare


def _axis(name: str, values: Any) -> list[tuple[Shown, object]]:
    if isinstance(values, dict):
        named = list(values.items())
    elif isinstance(values, (str, bytes, type)) or not hasattr(values, "__iter__"):
        named = [(values, values)]
    else:
        named = [(value, value) for value in values]
    if not named:
        raise ValueError(f"the parameter {name} has no values")
    return [(_shown(key, place), value) for place, (key, value) in enumerate(named, 1)]


def _shown(value: Any, place: int) -> Shown:
    """The same in every process, since labels match the two sides: so never an address."""
    if getattr(value, "shape", None) == () and hasattr(value, "item"):  # NumPy's numbers
        value = value.item()
    if type(value) in (str, int, bool) or (type(value) is float and abs(value) < float("inf")):
        return value  # type: ignore[no-any-return]
    text = str(getattr(value, "__name__", value))
    fit = _shown_whole(text) and " at 0x" not in text and text != "<lambda>"
    return text if fit else f"#{place}"


def _shown_whole(text: str) -> bool:
    return len(text) <= LONGEST_SHOWN and text.isprintable()


class Timed:
    """A callable to time, and how. Return it from a case in place of the bare callable.

    `clock="device"` reads the GPU's events, which leave out the time of launching.
    `cold_l2` overwrites the GPU's cache before each call.
    `wait` is called after each call, within the time. By default it waits for PyTorch, CuPy and
    JAX, where they are in use; `False` waits for nothing.
    `rtol` is the error, by norm, up to which two sides' results agree.
    `check=False` allows any result, and calls that put off or use up their work.
    `gc=False` turns the garbage collector off while calls are timed.
    `bytes` (read and written), `flops` and `items` are the work of one call, which gives its rates.
    """

    has_rivals = False  # it is one of the calls of a `Versus`
    # For the calls of other harnesses: see `harness.py`.
    is_foreign = False
    before: Callable[[], object] | None = None  # untimed, around each call
    after: Callable[[], object] | None = None
    target: Callable[..., object]
    arguments: tuple[Any, Any] | None = None  # with which `call` calls `target`

    def __init__(
        self,
        call: Callable[[], object],
        *,
        clock: Literal["host", "device"] = "host",
        cold_l2: bool = False,
        wait: Callable[[], object] | bool = True,
        rtol: float | None = None,
        check: bool = True,
        gc: bool = True,
        bytes: float | None = None,  # noqa: A002
        flops: float | None = None,
        items: float | None = None,
    ) -> None:
        if not callable(call):
            raise TypeError(
                f"a case must return the callable to time, as in `return lambda: work()`, "
                f"not {type(call).__name__}"
            )
        if clock not in ("host", "device"):
            raise ValueError(f"clock is 'host' or 'device', not {clock!r}")
        if not (callable(wait) or isinstance(wait, bool)):
            raise TypeError(f"wait is a callable or False, not {wait!r}")
        if clock == "device" and wait is not True:
            raise ValueError("wait applies only to the host's clock")
        if rtol is not None and not (_is_number(rtol) and 0 <= rtol <= _GREATEST):
            raise ValueError(f"rtol is a fraction, such as 0.01 for 1%, not {rtol!r}")
        if rtol is not None and not check:
            raise ValueError("rtol applies only to a result that is checked")
        if not (isinstance(check, bool) and isinstance(gc, bool)):
            raise TypeError("check and gc are True or False")
        self.call, self.clock, self.cold_l2, self.wait = call, clock, cold_l2, wait
        self.rtol, self.check, self.gc = rtol if rtol is None else float(rtol), check, gc
        work = {"bytes": bytes, "flops": flops, "items": items}
        self.work = {name: _amount(name, one) for name, one in work.items() if one is not None}
        self.now: Callable[[], float] | None = None  # another clock, in ns
        self.settings: dict[str, str] = {}


def _is_number(value: object) -> bool:
    """NumPy's and PyTorch's too."""
    is_one = getattr(value, "shape", ()) == () and not isinstance(value, (bool, complex))
    return is_one and hasattr(value, "__float__")


def _amount(name: str, value: Any) -> float:
    if not (_is_number(value) and 0 < value <= _GREATEST):
        raise ValueError(
            f"{name} is how many one call handles, a number above 0, not {value!r:.40}"
        )
    return float(value)


class Versus:
    """Implementations of the same work, by name. Return it from a case in place of one callable.

    They share the case's inputs, must agree, take turns, and are each judged against the first.
    The options are those of `timed`, and hold for all of them.
    """

    def __init__(self, calls: Mapping[str, Callable[[], object]], **options: Any) -> None:
        if not hasattr(calls, "items"):
            raise TypeError(
                'calls is a dict of names and callables, as in {"old": old, "new": new}, '
                f"not {type(calls).__name__}"
            )
        if not 2 <= len(calls) <= _MOST_IMPLEMENTATIONS:
            raise ValueError(
                f"calls needs 2 to {_MOST_IMPLEMENTATIONS} implementations, not {len(calls)}"
            )
        for name, call in calls.items():
            if not (isinstance(name, str) and name.strip() and _shown_whole(name)):
                raise ValueError(
                    f"a name in calls is a line of up to {LONGEST_SHOWN} characters, "
                    f"not {name!r:.80}"
                )
            if not callable(call):
                raise TypeError(
                    f"calls[{name!r}] must be the callable to time, as in `lambda: work()`, "
                    f"not {type(call).__name__}"
                )
        known = Timed.__init__.__kwdefaults__ or {}
        for option in options.keys() - known.keys():
            raise TypeError(f"there is no option {option}; there are {', '.join(known)}")
        self.timed = {str(name): Timed(call, **options) for name, call in calls.items()}
        for one in self.timed.values():
            one.has_rivals = True


timed, versus = Timed, Versus


class NoDeviceError(ValueError):
    """An option needs a GPU, and the call has used none."""


class UnfairError(Exception):
    """The case's time would not be that of its work."""


class Skipped(BaseException):
    """Not an Exception, so that a case's own handlers let it pass."""


def skip(reason: str) -> NoReturn:
    """Ends a case's set-up, and has the case recorded as skipped."""
    raise Skipped(reason)
