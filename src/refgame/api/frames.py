"""pandas frames, imported only when one is asked for."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame


def frame(rows: list[dict[str, Any]], *, flatten: bool = False) -> "DataFrame":
    import pandas as pd

    return pd.json_normalize(rows) if flatten else pd.DataFrame(rows)
