"""Small SVG charts that follow the reader's light or dark scheme, alone or inside a page."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from html import escape
from typing import NamedTuple

from refgame.reporting.blocks import Block, Figure
from refgame.reporting.text import inert

_WIDTH, _LEFT, _RIGHT, _TOP = 420, 50, 14, 10
_PLOT_HEIGHT, _ROW = 190, 19
_LIGHT = ("#0b66c3", "#c2570c", "#12805c", "#a03aa8", "#6b6b00", "#5b6470")
_DARK = ("#5aa9ff", "#ffa05c", "#3fd0a0", "#e08ae8", "#d0d04a", "#aab3c0")
_STYLE = (
    ".chart{color:#24292f;font:12px system-ui,sans-serif}.chart text{fill:currentColor}"
    ".chart .rule{stroke:currentColor;opacity:.15}.chart .paper{fill:#fff}"
    + "".join(f".chart .s{n}{{color:{colour}}}" for n, colour in enumerate(_LIGHT))
    + "@media(prefers-color-scheme:dark){.chart{color:#e2e6ea}.chart .paper{fill:#14171b}"
    + "".join(f".chart .s{n}{{color:{colour}}}" for n, colour in enumerate(_DARK))
    + "}"
)


class Point(NamedTuple):
    x: float
    y: float
    low: float | None = None
    high: float | None = None


class Bar(NamedTuple):
    label: str
    series: int
    value: float
    low: float
    high: float


def _ticks(low: float, high: float, whole: bool = False) -> list[float]:
    """Round values that span the range."""
    rough = (high - low or abs(high) or 1) / 5
    power = 10 ** math.floor(math.log10(rough))
    step = max(next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough), whole)
    first = math.floor(low / step + 1e-9)
    return [round(step * n, 14) for n in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)]


def _short(value: float) -> str:
    size, suffix = next((pair for pair in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if abs(value) >= pair[0]), (1, ""))
    return f"{value / size:.4g}{suffix}"


def _scale(ticks: Sequence[float], start: float, end: float) -> Callable[[float], float]:
    return lambda value: round(start + (end - start) * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1)


def _text(x: float, y: float, text: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}"{more}>{escape(inert(text, 60))}</text>'


def _svg(height: int, description: str, parts: Iterator[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="chart" viewBox="0 0 {_WIDTH} {height}" role="img" '
        f'aria-label="{escape(inert(description))}"><style>{_STYLE}</style>'
        f'<rect class="paper" width="{_WIDTH}" height="{height}"/>{"".join(parts)}</svg>'
    )


def plot(
    series: Mapping[str, Sequence[Point]],
    x_label: str,
    y_label: str,
    *,
    y_range: tuple[float, float] | None = None,
    x_from: float = 0,
    colours: Sequence[str] = (),
) -> str:
    """A line for each series, with a whisker for each interval. Few points are drawn as dots.

    A series takes the colour of its place in `colours`, so that an arm looks the same in every chart.
    """
    points = [point for line in series.values() for point in line]
    heights = [value for point in points for value in point[1:] if value is not None]
    xs = _ticks(x_from, max(point.x for point in points), whole=all(point.x % 1 == 0 for point in points))
    ys = _ticks(min(*heights, *(y_range or (0,))), max(*heights, *(y_range or (0,))))
    bottom = _TOP + _PLOT_HEIGHT
    x, y = _scale(xs, _LEFT, _WIDTH - _RIGHT), _scale(ys, bottom, _TOP)
    columns = max((_WIDTH - _LEFT) // (26 + 7 * min(max(map(len, series)), 60)), 1)

    def parts() -> Iterator[str]:
        for tick in ys:
            yield f'<path class="rule" d="M{_LEFT} {y(tick)}H{_WIDTH - _RIGHT}"/>'
            yield _text(_LEFT - 6, y(tick) + 4, _short(tick), "end")
        yield from (_text(x(tick), bottom + 16, _short(tick)) for tick in xs)
        yield _text((_LEFT + _WIDTH - _RIGHT) / 2, bottom + 33, x_label)
        yield _text(-(_TOP + bottom) / 2, 12, y_label, more=' transform="rotate(-90)"')
        for index, (name, line) in enumerate(series.items()):
            dashes = ' stroke-dasharray="5 3"' * (index // len(_LIGHT) % 2)
            colour = [*colours, *series].index(name) % len(_LIGHT)
            yield f'<g class="s{colour}" fill="currentColor">'
            path = " ".join(f"{x(point.x)},{y(point.y)}" for point in line)
            yield f'<polyline points="{path}" fill="none" stroke="currentColor" stroke-width="2"{dashes}/>'
            for point in line:
                if point.low is not None and point.high is not None:
                    yield f'<path d="M{x(point.x)} {y(point.low)}V{y(point.high)}" stroke="currentColor" opacity=".6"/>'
                if len(line) <= 12:
                    yield f'<circle cx="{x(point.x)}" cy="{y(point.y)}" r="{4.5 if len(line) == 1 else 3}"/>'
            left, top = _LEFT + index % columns * (_WIDTH - _LEFT) // columns, bottom + 54 + index // columns * _ROW
            yield f'<circle cx="{left + 4}" cy="{top - 4}" r="4"/>{_text(left + 13, top, name, "start")}</g>'

    return _svg(bottom + 44 + _ROW * math.ceil(len(series) / columns), f"{y_label} against {x_label}", parts())


def ladder(bars: Sequence[Bar], x_label: str, chance: float | None = None) -> str:
    """A dot and its interval on each row, from 0 to 1."""
    left, bottom = min(14 + 6.4 * max(len(bar.label) for bar in bars), 230), _TOP + _ROW * len(bars)
    ticks = _ticks(min(0, *(bar.low for bar in bars)), 1)
    x = _scale(ticks, left, _WIDTH - _RIGHT)

    def parts() -> Iterator[str]:
        for tick in ticks:
            yield f'<path class="rule" d="M{x(tick)} {_TOP}V{bottom}"/>{_text(x(tick), bottom + 15, _short(tick))}'
        if chance is not None:
            yield f'<path d="M{x(chance)} {_TOP}V{bottom}" stroke="currentColor" stroke-dasharray="3 3"/>'
        yield _text((left + _WIDTH - _RIGHT) / 2, bottom + 32, x_label + " (dashed: chance)" * (chance is not None))
        for row, bar in enumerate(bars):
            middle = _TOP + _ROW * (row + 0.5)
            yield f'<g class="s{bar.series % len(_LIGHT)}" fill="currentColor">'
            yield _text(left - 8, middle + 4, inert(bar.label, 34), "end")
            yield f'<path d="M{x(bar.low)} {middle}H{x(bar.high)}" stroke="currentColor" stroke-width="2"/>'
            yield f'<circle cx="{x(bar.value)}" cy="{middle}" r="4"/></g>'

    return _svg(bottom + 40, x_label, parts())


def stamped_as_mock(blocks: Iterable[Block]) -> Iterator[Block]:
    """A figure may be exported and shown on its own."""
    stamp = _text(_WIDTH / 2, 80, "MOCK", more=' font-size="44" opacity=".18"') + "</svg>"
    return (replace(b, svg=b.svg.replace("</svg>", stamp)) if isinstance(b, Figure) else b for b in blocks)
