"""Entropy, mutual information, and the disentanglement measures of Chaabouni et al. (2020). All are plug-in."""

from collections.abc import Iterable, Iterator

import numpy as np

from refgame.core.numbering import Floats, Ints
from refgame.scoring.structure.language import Language, UndefinedError


def _bits(counts: Ints) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum()) + 0.0  # never -0.0


def entropy(values: Ints) -> float:
    return _bits(np.unique(values, return_counts=True)[1])


def mutual_information(one: Ints, other: Ints) -> float:
    return max(entropy(one) + entropy(other) - entropy(one * (other.max() + 1) + other), 0.0)


def collisions(language: Language) -> int:
    return int((np.bincount(language.message_ids[language.distinct_rows[0]]) > 1).sum())


def posdis(language: Language) -> float:
    """How far each position in a message tells of just one field."""
    if (language.lengths != language.lengths[0]).any():
        raise UndefinedError("messages differ in length, so their positions do not line up")
    rows, symbols = _symbols(language)
    all_rows = np.arange(len(language.messages))
    positions = symbols.reshape(len(all_rows), len(rows) // len(all_rows)).T
    return _mean_gap(language, ((all_rows, position + 1) for position in positions))


def bosdis(language: Language) -> float:
    """How far the count of each symbol tells of just one field."""
    return _mean_gap(language, _symbol_counts(language))


def _symbols(language: Language) -> tuple[Ints, Ints]:
    """The row and the code point of every symbol of every message."""
    points = np.frombuffer("".join(language.messages).encode("utf-32-le", "surrogatepass"), "<u4")
    return np.repeat(np.arange(len(language.messages)), language.lengths), points.astype(np.intp)


def _symbol_counts(language: Language) -> Iterator[tuple[Ints, Ints]]:
    """For each symbol, the rows that have it and how often."""
    rows, symbols = _symbols(language)
    keys, counts = np.unique(symbols * len(language.messages) + rows, return_counts=True)
    symbols, rows = np.divmod(keys, len(language.messages))
    starts = np.flatnonzero(np.diff(symbols)) + 1
    return zip(np.split(rows, starts), np.split(counts, starts), strict=True)


def _mean_gap(language: Language, parts: Iterable[tuple[Ints, Ints]]) -> float:
    """How much more a part of a message says of its best field than of its second best, as a share of all it says.

    A part is given as rows and its values there; in other rows it is 0. Work follows the rows given, so that a
    large vocabulary costs no more than the text.
    """
    if len(language.fields) < 2:
        raise UndefinedError("there is only one field")
    size = len(language.messages)
    fields = [(field, np.bincount(field)) for field in language.fields]
    gaps = []
    for rows, values in parts:
        counts = np.append(np.unique(values, return_counts=True)[1], size - len(rows))
        if (own := _bits(counts)) > 0:
            # I(part; field) = H(part) - H(part | field)
            left = sorted(_conditional_bits(values, field[rows], total) / size for field, total in fields)
            gaps.append((left[1] - left[0]) / own)
    if not gaps:
        raise UndefinedError("no part of a message ever varies")
    return float(np.mean(gaps))


def _conditional_bits(values: Ints, field: Ints, totals: Ints) -> float:
    """The entropy of a part given a field, times the number of rows."""
    seen, present = np.unique(field, return_counts=True)
    joint = np.unique(field * (values.max() + 1) + values, return_counts=True)[1]
    return float(_n_log_n(totals[seen]).sum() - _n_log_n(totals[seen] - present).sum() - _n_log_n(joint).sum())


def _n_log_n(counts: Ints) -> Floats:
    return np.asarray(counts * np.log2(np.maximum(counts, 1)), dtype=np.float64)
