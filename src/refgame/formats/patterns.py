"""Regular expressions that someone else wrote, searched within a limit of time."""

import time
from functools import lru_cache

import regex

_FIRST_SECONDS = 0.25
_SECONDS_FOR_A_SEARCH = 2e-4
_SECONDS_FOR_A_CHARACTER = 1e-6
_LARGEST = 200_000
_PART = regex.compile(r"\\.|\[(?:\\.|[^\]\\])*+\]|\{(\d+)(?:,\d*)?\}|.", regex.DOTALL)


class PatternError(ValueError):
    pass


class _Pattern:
    """All searches share one allowance of time, so that many slow ones take little longer than one."""

    def __init__(self, text: str) -> None:
        try:
            if _unrolled_size(text) > _LARGEST:
                raise ValueError("it repeats too much")
            self._compiled = regex.compile(text)
        except (regex.error, ValueError, OverflowError, RecursionError, TimeoutError) as error:
            raise PatternError(f"the pattern {text!r:.100} cannot be read: {error}") from None
        self._saved = _FIRST_SECONDS

    def is_in(self, text: str) -> bool:
        allowed = self._saved + _SECONDS_FOR_A_SEARCH + _SECONDS_FOR_A_CHARACTER * len(text)
        start = time.thread_time()
        try:
            return self._compiled.search(text, timeout=allowed, concurrent=False) is not None
        except (TimeoutError, MemoryError):
            raise PatternError(f"the pattern {self._compiled.pattern!r:.100} takes too long to match") from None
        finally:
            self._saved = min(max(allowed - (time.thread_time() - start), 0), _FIRST_SECONDS)


pattern = lru_cache(maxsize=4096)(_Pattern)


def _unrolled_size(text: str) -> int:
    """Compiling writes out each `{n}`, and has no time limit."""
    groups, last = [0], 0
    for part in _PART.finditer(text, timeout=_FIRST_SECONDS):
        if part[0] == "(":
            groups.append(0)
        elif part[1]:
            groups[-1] += last * max(int(part[1]) - 1, 0)
        else:
            last = groups.pop() if part[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)
