"""How the actuals of one version differ from those of the version before."""

import numpy as np
import pandas as pd

from forecasting_lib.history.deliveries import Layout
from forecasting_lib.history.lineages import compute_period_keys
from forecasting_lib.history.merging import among, row_keys
from forecasting_lib.history.versions import counts


def revisions(
    old: pd.DataFrame,
    new: pd.DataFrame,
    touched: np.ndarray,
    layout: Layout,
    aggregate: str | None,
    accepted: int,
) -> tuple[dict[str, int], pd.DataFrame]:
    """How many actuals were added, corrected and deleted, and `History.revised`.

    The ledger `new` is `old` with other states and more rows, and differs from it at the positions `touched`.
    Both may be part of a history that had `accepted` actuals.
    """
    valued = new.value.notna().to_numpy()
    now = counts(new) & valued
    if old.empty:
        return {"added": int(np.count_nonzero(now))}, pd.DataFrame()
    was = np.r_[counts(old), np.zeros(len(new) - len(old), bool)] & valued
    if not len(touched := touched[was[touched] != now[touched]]):
        return {}, pd.DataFrame()
    times, reach = new.time.to_numpy(), (layout.periods.length * (2 if layout.summed else 0)).to_timedelta64()
    near = (times >= times[touched].min() - reach) & (times <= times[touched].max() + reach) & (was | now)
    rows, was, now = new.loc[near, [*layout.key, "value"]], was[near], now[near]
    keys = compute_period_keys(rows, layout) if layout.summed else row_keys(rows, layout.key)
    changed = among(keys, keys[was != now])
    rows, was, now = rows[changed], was[changed], now[changed]
    sides = pd.DataFrame({"before": rows.value.where(was), "after": rows.value.where(now)}).groupby(
        keys[changed]
    )
    cells = sides.sum(min_count=1) if aggregate == "sum" else sides.mean()
    kinds = {
        "added": cells.before.isna(),
        "corrected": cells.notna().all(axis=1) & ~np.isclose(cells.before, cells.after, rtol=1e-12, atol=0),
        "deleted": cells.after.isna(),
    }
    revised = rows[layout.key].set_axis(keys[changed])
    revised = revised[~revised.index.duplicated()].join(
        cells.assign(share=sides.before.count() / max(accepted, 1))
    )
    revised = revised[(kinds["corrected"] | kinds["deleted"]).reindex(revised.index)].reset_index(drop=True)
    if len(revised):
        revised["time"] = layout.periods.label(pd.DatetimeIndex(revised.time))
    return {name: int(found.sum()) for name, found in kinds.items()}, revised
