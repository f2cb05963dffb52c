"""pandas frames, imported only when one is asked for."""

from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from pandas import DataFrame

Frame: TypeAlias = "DataFrame"


def frame(rows: list[dict[str, Any]]) -> Frame:
    import pandas as pd

    return pd.DataFrame(rows)
