"""Draws the items of `shapes`."""

import math
import random
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageColor, ImageDraw

from refgame.core.errors import InputError
from refgame.core.payloads import Item, Task

Outline = list[tuple[float, float]]

_RADII = {"tiny": 0.22, "small": 0.29, "medium": 0.36, "large": 0.43}
_COLOURS = {
    "red": "#d62728",
    "green": "#2ca02c",
    "blue": "#1f4fd6",
    "yellow": "#e6cf00",
    "purple": "#7b2fbe",
    "orange": "#ff7f0e",
    "black": "#111111",
    "pink": "#f77fbe",
}
_SUPERSAMPLING = 2


def _ring(corners: int, inner: float = 1.0, turn: float = 0.0) -> Outline:
    """Corners from the top, with every second one at the radius `inner`."""
    angles = (2 * math.pi * (corner / corners + turn) for corner in range(corners))
    return [
        (inner ** (n % 2) * math.sin(angle), -(inner ** (n % 2)) * math.cos(angle)) for n, angle in enumerate(angles)
    ]


def _heart() -> Outline:
    angles = [2 * math.pi * point / 32 for point in range(32)]
    heights = [13 * math.cos(a) - 5 * math.cos(2 * a) - 2 * math.cos(3 * a) - math.cos(4 * a) for a in angles]
    return [(math.sin(angle) ** 3, -(height + 2.5) / 16) for angle, height in zip(angles, heights, strict=True)]


def _cross() -> Outline:
    arm = [(-0.33, -1.0), (0.33, -1.0), (0.33, -0.33)]
    turned = [complex(x, y) * 1j**quarter for quarter in range(4) for x, y in arm]
    return [(point.real, point.imag) for point in turned]


_OUTLINES = {
    "circle": _ring(32),
    "square": [(1.15 * x, 1.15 * y) for x, y in _ring(4, turn=1 / 8)],
    "triangle": [(1.1 * x, 1.1 * y + 0.2) for x, y in _ring(3)],
    "star": _ring(10, inner=0.45),
    "diamond": _ring(4, inner=0.7),
    "heart": _heart(),
    "cross": _cross(),
    "hexagon": _ring(6),
}

_DRAWABLE = {
    "size": tuple(_RADII),
    "colour": tuple(_COLOURS),
    "shape": tuple(_OUTLINES),
    "pattern": ("solid", "striped", "dotted", "checked", "hollow"),
}
_PLAIN = {"size": "large", "colour": "black", "shape": "circle", "pattern": "solid"}


def check_drawable(task: Task) -> None:
    if not all(field.values and set(field.values) <= set(_DRAWABLE.get(field.name, ())) for field in task.fields):
        raise InputError(f"{task.name} has no pictures; use `shapes`, or give --task a folder of images.")


@cache
def _texture(pattern: str, side: int) -> Image.Image:
    y, x = np.indices((side, side)) * 16 // side
    inked = {"striped": y % 2 == 0, "dotted": (x % 2 == 0) & (y % 2 == 0), "checked": (x // 2 + y // 2) % 2 == 0}
    return Image.fromarray(inked.get(pattern, np.full((side, side), pattern == "solid")).astype(np.uint8) * 255)


def draw(item: Item, rng: random.Random, side: int) -> NDArray[np.uint8]:
    """RGB pixels, with the place, size, angle and colour jittered by `rng`."""
    item, big = _PLAIN | item, side * _SUPERSAMPLING
    centre = big * complex(0.5 + rng.uniform(-0.05, 0.05), 0.5 + rng.uniform(-0.05, 0.05))
    turn = rng.uniform(-0.12, 0.12)
    scale = big * _RADII[item["size"]] * rng.uniform(0.97, 1.03) * complex(math.cos(turn), math.sin(turn))
    corners = [centre + scale * complex(*corner) for corner in _OUTLINES[item["shape"]]]
    points = [(corner.real, corner.imag) for corner in corners]
    ink = Image.new("L", (big, big))
    ImageDraw.Draw(ink).polygon(points, fill=255)
    ink = ImageChops.darker(ink, _texture(item["pattern"], big))
    ImageDraw.Draw(ink).line([*points, points[0]], fill=255, width=max(big // 32, 1))
    colour = tuple(
        min(max(part + rng.randint(-12, 12), 0), 255) for part in ImageColor.getrgb(_COLOURS[item["colour"]])
    )
    picture = Image.new("RGB", (side, side), "white")
    picture.paste(colour, mask=ink.reduce(_SUPERSAMPLING))
    return np.asarray(picture)
