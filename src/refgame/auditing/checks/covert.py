"""Form that predicts content: key order, white space or free text that gives away a field."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from refgame.auditing.check import Check, Context
from refgame.auditing.findings import Kind
from refgame.core.messages import Message
from refgame.core.numbering import Ints, numbered
from refgame.formats.logs.documents import as_json
from refgame.protocols.layout import LayoutCodec

ALPHA = 0.01
"""The chance of any false finding in one audit."""

_MOST_KEPT = 20_000
_MOST_IN_ONE = 1000
_FEWEST_IN_ONE = 16
_MOST_LEVELS = 30
_MOST_TESTS = 2000
_LONGEST_KEPT = 4000
_STRINGS = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_ODD_SPACE = re.compile(r"^\s+|\s{2,}|[^\S \n]|\s+$")
_WORD = re.compile(r"\w+|[^\w\s]")


class _Sample(NamedTuple):
    message: Message
    text: str
    value: dict[str, Any] | None


class _Test(NamedTuple):
    """Whether one aspect of form, such as key order, predicts one field. Each column has a value for each sample."""

    samples: Sequence[_Sample]
    form: str
    forms: Sequence[Hashable]
    field: str
    values: Sequence[Hashable]


class CovertCheck(Check):
    kinds: ClassVar = {
        "covert_channel": Kind("warning", "Pass on a canonical form: sorted keys, no spare white space, no free text."),
    }

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._groups: dict[Hashable, list[_Sample]] = defaultdict(list)
        self._count = 0
        self._codecs: dict[int, LayoutCodec] = {}

    def see(self, message: Message) -> None:
        """Messages are compared only within one speaker, one tool and one set of keys."""
        if self._count < _MOST_KEPT:
            for tool, text, value in self._context.objects or ([("", message.text, None)] if message.target else []):
                group = self._groups[message.file, message.speaker, tool, frozenset(value or ())]
                if len(group) < _MOST_IN_ONE and len(text) <= _LONGEST_KEPT:
                    group.append(_Sample(message, text if value or not self._is_laid_out(message) else "", value))
                    self._count += 1

    def _is_laid_out(self, message: Message) -> bool:
        """Whether a layout accounts for the message's odd spaces, as it does for an empty place."""
        codebook = message.codebook or self._context.codebook
        if not (codebook and codebook.layout and message.target and _ODD_SPACE.search(message.text)):
            return False
        if id(codebook) not in self._codecs:
            self._codecs[id(codebook)] = LayoutCodec(codebook)
        return self._codecs[id(codebook)].encode(message.target) == message.text

    def finish(self) -> None:
        tests = [test for group in self._groups.values() if len(group) >= _FEWEST_IN_ONE for test in _tests(group)]
        tests, reported = tests[:_MOST_TESTS], set()
        rng, permutations = np.random.default_rng(0), math.ceil(len(tests) / ALPHA)
        for test in tests:
            channel = id(test.samples), test.form.partition(" in ")[2] or test.form
            if channel not in reported and _beats_every_shuffle(test, permutations, rng):
                reported.add(channel)
                self._report(test, permutations, len(tests))

    def _report(self, test: _Test, permutations: int, tests: int) -> None:
        counts, together = Counter(test.forms), Counter(zip(test.forms, test.values, strict=True))
        shares = Counter(test.values)
        telling = max(together, key=lambda p: together[p] - counts[p[0]] * shares[p[1]] / len(test.forms))
        sample = test.samples[list(zip(test.forms, test.values, strict=True)).index(telling)]
        detail = (
            f"{test.form} predicts {test.field}: of {counts[telling[0]]} messages like this one, "
            f"{together[telling]} have {telling[1]}, against {shares[telling[1]] / len(test.forms):.0%} overall "
            f"(none of {permutations:,} shuffles did as well; {tests} tests)."
        )
        self._findings.add(
            "covert_channel", sample.message, detail, evidence=repr((sample.text or sample.message.text)[:240])
        )


def _varies(column: Sequence[Hashable]) -> bool:
    counts = Counter(column)
    return 1 < len(counts) <= min(_MOST_LEVELS, len(column) // 3) and len(column) - max(counts.values()) >= 3


def _tests(samples: Sequence[_Sample]) -> Iterator[_Test]:
    objects = [sample.value or {} for sample in samples]
    names = dict.fromkeys(name for sample in samples for name in sample.message.target or ())
    targets = {name: [(sample.message.target or {}).get(name) for sample in samples] for name in names}
    fields = {name: [as_json(one[name]) for one in objects] for name in objects[0]} | targets
    fields = {name: column for name, column in fields.items() if _varies(column)}
    forms: dict[str, list[Hashable]] = {
        "Key order": [tuple(one) for one in objects],
        "White space": [_spacing(sample) for sample in samples],
    }
    for form, column in forms.items():
        yield from (_Test(samples, form, column, name, values) for name, values in fields.items() if _varies(column))
    # Free text may speak of what the message says openly. It should not give away the rest of the target.
    withheld = {name: values for name, values in fields.items() if name not in objects[0]}
    for key in objects[0] if withheld else ():
        if key in targets or not all(isinstance(one[key], str) for one in objects):
            continue
        said = [_WORD.findall(one[key].lower()) or [""] for one in objects]
        if sum(map(len, said)) < 2 * len(said):
            continue  # single words are a field's values under another name, not free text
        common = Counter(word for words in said for word in dict.fromkeys(words)).most_common(_MOST_LEVELS)
        forms = {"The first word": [words[0] for words in said], "The last word": [words[-1] for words in said]}
        forms |= {f"The word {word!r}": [word in words for words in said] for word, _ in common}
        forms["The number of words"] = list(map(len, said))
        for form, column in (part for part in forms.items() if _varies(part[1])):
            yield from (_Test(samples, f"{form} in {key}", column, name, values) for name, values in withheld.items())


def _spacing(sample: _Sample) -> Hashable:
    if sample.value is None:
        return tuple(_ODD_SPACE.findall(sample.text))
    # Each way that a mark is spaced, not how often: a longer list has more commas.
    return frozenset(re.findall(r"\s*[{}\[\],:]\s*", re.sub(r"[\[\]]", "", _STRINGS.sub("s", sample.text))))


def _beats_every_shuffle(test: _Test, permutations: int, rng: np.random.Generator) -> bool:
    """A permutation test of Pearson's statistic at the level 1 / `permutations`. It stops at the first tie."""
    forms, values = numbered(test.forms), numbered(test.values)
    rows = forms * (values.max() + 1)
    weights = 1 / np.outer(np.bincount(forms), np.bincount(values)).ravel()

    def statistic(shuffled: Ints) -> float:
        return float(np.bincount(rows + shuffled, minlength=len(weights)) ** 2 @ weights)

    observed = statistic(values) - 1e-12
    return all(statistic(rng.permutation(values)) < observed for _ in range(permutations))
