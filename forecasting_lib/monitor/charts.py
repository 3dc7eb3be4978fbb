"""Charts as plain data, which static/page.js draws."""

from typing import Any

import numpy as np
import pandas as pd

Chart = dict[str, Any]


def chart(
    title: str, lines: pd.DataFrame, x: str, y: str, styles: dict[str, str] | None = None, **options: Any
) -> Chart:
    """One line for each column, against the index. A style is a colour's name, perhaps with `dashed`, or `band`.

    The options are `percent`, `zero` (the y axis includes 0), `zone` (whose clock the index, in UTC, is shown on)
    and `empty` (what to say when there is nothing).
    """
    lines, dated = lines.dropna(axis=1, how="all").sort_index(), isinstance(lines.index, pd.DatetimeIndex)
    positions = lines.index.to_numpy("M8[s]").astype(np.int64) if dated else lines.index
    return {
        "title": title,
        "x": x,
        "y": y,
        "dated": dated,
        "positions": positions.tolist(),
        "lines": [
            {
                "name": str(name),
                "style": (styles or {}).get(str(name), ""),
                "values": [
                    float(f"{value:.12g}") if np.isfinite(value) else None for value in column.astype(float)
                ],
            }
            for name, column in lines.items()
        ],
    } | options
