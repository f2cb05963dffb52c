"""Figures and foreign text as they are shown."""

import unicodedata

from refgame.records.summary import Estimate

_UNSHOWN = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def inert(text: str, limit: int | None = None) -> str:
    """On one line, with control and invisible characters spelled out so that they cannot steer a terminal."""
    if limit and len(text) > limit:
        text = text[: limit - 1] + "…"
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in _UNSHOWN else c for c in text)


def percent(share: float) -> str:
    """With a decimal near none and all, and never rounded to either."""
    if 0 < min(share, 1 - share) < 0.02:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:.0%}"


def span(estimate: Estimate) -> str:
    return f"{100 * estimate.low:.0f}-{100 * estimate.high:.0f}%"


def number(value: float | None, decimals: int = 0, missing: str = "unknown") -> str:
    return missing if value is None else f"{value:,.{decimals}f}"
