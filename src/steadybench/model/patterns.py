"""Regular expressions that users write."""

import re
import warnings


def compiled(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Whatever is wrong with the pattern, this raises ValueError."""
    try:
        with warnings.catch_warnings(action="error", category=FutureWarning):
            return re.compile(pattern, flags)
    except FutureWarning as doubt:  # as for grep's [[:digit:]], which means something else here
        advice = r"escape that character, and write a class such as [[:digit:]] as \d"
        raise ValueError(f"{str(doubt).lower()}; {advice}") from None
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(error) from None
