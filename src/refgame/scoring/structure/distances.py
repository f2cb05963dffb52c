"""Distances between rows of a language.

`one` and `other` are row numbers: two flat arrays for a list of pairs, or a column and a flat array for a matrix.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import Hamming, Levenshtein

from refgame.core.numbering import Ints
from refgame.core.results.structure import Method
from refgame.scoring.structure.language import Language

_WORTH_THREADS = 200_000


def between_messages(language: Language, method: Method, one: Ints, other: Ints) -> NDArray[Any]:
    texts = [[language.messages[row] for row in rows.ravel().tolist()] for rows in (one, other)]
    scorer = Hamming.distance if method.message_distance == "hamming" else Levenshtein.distance
    compare: Any = process.cdist if one.ndim == 2 else process.cpdist
    workers = -1 if np.broadcast(one, other).size > _WORTH_THREADS else 1
    distance: NDArray[Any] = compare(
        *texts, scorer=scorer, dtype=np.min_scalar_type(language.lengths.max()).type, workers=workers
    )
    lengths = language.lengths[one], language.lengths[other]
    if method.message_distance == "levenshtein-mean":
        return np.asarray(distance / np.maximum(np.add(*lengths) / 2, 0.5))
    if method.message_distance == "levenshtein-max":
        return np.asarray(distance / np.maximum(np.maximum(*lengths), 1))
    return distance


def between_meanings(language: Language, method: Method, one: Ints, other: Ints) -> NDArray[Any]:
    """The fields' distances added up. A circular field's runs from 0 to 1 for half a turn."""
    periods = language.periods or [None] * len(language.fields)
    counting = method.meaning_distance == "hamming" and not any(periods)
    total = np.zeros(np.broadcast(one, other).shape, np.min_scalar_type(len(periods)) if counting else np.float64)
    for numbers, values, period in zip(language.fields, language.meanings.T, periods, strict=True):
        if period:
            turn = np.abs(values[one] - values[other]) % period
            apart = np.minimum(turn, period - turn) / (period / 2)
        elif method.meaning_distance == "hamming":
            narrow = numbers.astype(np.min_scalar_type(numbers.max()))
            apart = (narrow[one] != narrow[other]).view(np.uint8)
        else:
            apart = np.abs(values[one] - values[other])
        total += apart**2 if method.meaning_distance == "euclidean" else apart
    if counting:
        return total
    # Sums that differ only by rounding must tie in rank.
    return np.asarray((np.sqrt(total) if method.meaning_distance == "euclidean" else total).round(11))
