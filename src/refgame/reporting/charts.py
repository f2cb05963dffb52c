"""Small SVG charts. The axes are worked out here, and the templates draw on them."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from refgame.core.results.summary import Estimate
from refgame.core.results.training import Spread
from refgame.reporting.blocks import Block, Figure
from refgame.reporting.page import render

_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 420, 50, 406, 10, 200


class Point(NamedTuple):
    x: float
    y: float
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, x: float, figure: Estimate | Spread) -> "Point":
        return cls(x, figure.value, figure.low, figure.high)


class Bar(NamedTuple):
    label: str
    series: int
    value: float
    low: float
    high: float


class _Axis:
    """Labelled ticks at round values that span `values`, drawn from position `start` to position `end`."""

    def __init__(self, values: Sequence[float], start: float, end: float, least_step: int = 0) -> None:
        low, high = min(values), max(values)
        rough = (high - low or abs(high) or 1) / 5
        power = 10 ** math.floor(math.log10(rough))
        step = max(next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough), least_step)
        first = math.floor(low / step + 1e-9)
        ticks = [round(step * n, 14) for n in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)]
        self.ticks = {tick: _abbreviated(tick) for tick in ticks}
        self.start, self.end, self._low, self._span = start, end, ticks[0], ticks[-1] - ticks[0]

    def __call__(self, value: float) -> float:
        return float(round(self.start + (self.end - self.start) * (value - self._low) / self._span, 1))


def _abbreviated(value: float) -> str:
    size, suffix = next((pair for pair in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if abs(value) >= pair[0]), (1, ""))
    return f"{value / size:.4g}{suffix}"


def plot(
    series: Mapping[str, Sequence[Point]],
    x_label: str,
    y_label: str,
    *,
    y_range: tuple[float, float] | None = None,
    x_from: float = 0,
    colours: Sequence[str] = (),
) -> str:
    """A line for each series that has points, with a whisker for each interval.

    A series takes the colour of its place in `colours`, so that an arm looks the same in every chart.
    """
    series = {name: line for name, line in series.items() if line}
    points = [point for line in series.values() for point in line]
    xs, ys = [point.x for point in points], [value for point in points for value in point[1:] if value is not None]
    x = _Axis([x_from, max(xs)], _LEFT, _RIGHT, least_step=1 if all(value % 1 == 0 for value in xs) else 0)
    y = _Axis([*ys, *(y_range or (0,))], _BOTTOM, _TOP)
    order = [*colours, *series]
    return render("plot.svg", width=_WIDTH, series=series, x=x, y=y, x_label=x_label, y_label=y_label, colours=order)


def ladder(bars: Sequence[Bar], x_label: str, chance: float | None = None) -> str:
    """A dot and its interval on each row, on a scale up to 1."""
    room_for_labels = min(14 + 6.4 * max(len(bar.label) for bar in bars), 230)
    x = _Axis([min(0, *(bar.low for bar in bars)), 1], room_for_labels, _RIGHT)
    return render("ladder.svg", width=_WIDTH, bars=bars, x=x, x_label=x_label, chance=chance)


def stamped_as_mock(blocks: Iterable[Block]) -> Iterator[Block]:
    """Writes MOCK across each figure, since a figure may be exported and shown without the page's warning."""
    stamp = '<text x="50%" y="80" text-anchor="middle" font-size="44" opacity=".18">MOCK</text></svg>'
    return (replace(b, svg=b.svg.replace("</svg>", stamp)) if isinstance(b, Figure) else b for b in blocks)
