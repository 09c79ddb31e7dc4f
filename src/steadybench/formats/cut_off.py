"""Output that shows that its end is missing. Read as it is, it would lose results in silence."""

import re

from steadybench.formats.numbers import quoted
from steadybench.formats.reading import Output
from steadybench.model.errors import FormatError

_DECIMALS = re.compile(r"[-+]?\d*+(?:[.,](\d*+))?")
_FEWEST_ABOVE = 2  # one row alone does not show that a column has a fixed number of decimals


def cut_off(output: Output, sign: str) -> str:
    """Raises FormatError, unless the program is known to have failed. Then it returns `sign`."""
    if output.is_partial:
        return sign
    last_line = output.text.rstrip().count("\n") + 1
    raise FormatError(f"{output.source}:{last_line}: it is cut off: {sign}")


def incomplete(output: Output, number: int, line: str) -> str:
    """What is wrong with a row that lacks some of its cells. At the very end, that is a cut."""
    problem = f"not a whole row: {quoted(line)}"
    return cut_off(output, problem) if number == output.unended_line else problem


class LastCells:
    """The numbers that end a table's rows. A cut within the last one leaves it fewer decimals."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self._decimals: set[int] = set()
        self._count = 0

    def problem(self, number: int, cell: str) -> str | None:
        """To be asked of every row, in order. `number` is its line's."""
        if not (match := _DECIMALS.fullmatch(cell)):
            return None
        decimals = len(match[1] or "")
        is_fixed = len(self._decimals) == 1 and self._count >= _FEWEST_ABOVE
        is_short = is_fixed and decimals < min(self._decimals)
        if number == self._output.unended_line and (is_short or match[1] == ""):
            sign = f"its last number, {quoted(cell)}, lacks decimals and a line end"
            return cut_off(self._output, f"{sign}; if it is whole, add the line end")
        self._decimals.add(decimals)
        self._count += 1
        return None
