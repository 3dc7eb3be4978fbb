"""The panel that the model sees, and what is needed to convert its forecast back."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from forecasting_lib.config import Settings
from forecasting_lib.config.model import RegionalHolidays
from forecasting_lib.panel import Panel
from forecasting_lib.preprocessing.calendar_effects import fit_calendar_factors
from forecasting_lib.preprocessing.closures import find_closures
from forecasting_lib.preprocessing.events import count_holidays
from forecasting_lib.preprocessing.lifecycle import Lifecycle
from forecasting_lib.preprocessing.outliers import limit_outliers


@dataclass(frozen=True)
class PreprocessedPanel:
    """Arrays are by series of `panel`, whose values are divided by the calendar's factors."""

    panel: Panel
    unlimited: csr_array  # series × periods: the values that were limited, as they are without that
    recurring_share: np.ndarray  # the share that limited peaks add to the mean
    calendar_factors: np.ndarray | None  # series × steps
    omitted: np.ndarray  # series × steps: no row is expected, and the job does not say that this means 0
    is_up_to_date: np.ndarray  # the source gave the latest actual that was due, even if it is excluded
    lifecycle: Lifecycle
    sample: PreprocessedPanel | None = None  # for a shard with new series: the job's, to forecast them from

    def select_outlier_handling(self, limits_outliers: bool) -> Self:
        """Return this panel, or with `limits_outliers` false, one in which only lone extreme values are capped."""
        if limits_outliers:
            return self
        values, cells = self.panel.values.copy(), self.unlimited.tocoo()
        values[cells.coords] = cells.data
        panel = replace(self.panel, values=values, outliers=None)
        return replace(self, panel=panel, recurring_share=np.zeros(len(values)))

    def take(self, series: np.ndarray | slice) -> Self:
        """Return these series, without the new ones."""
        return replace(
            self,
            panel=self.panel.take(series),
            unlimited=self.unlimited[series],
            recurring_share=self.recurring_share[series],
            calendar_factors=None if self.calendar_factors is None else self.calendar_factors[series],
            omitted=self.omitted[series],
            is_up_to_date=self.is_up_to_date[series],
            lifecycle=self.lifecycle.take(series),
            sample=None,
        )


def preprocess_panel(
    panel: Panel,
    sample: Panel,
    lifecycle: Lifecycle,
    settings: Settings,
    *,
    is_up_to_date: np.ndarray,
    absent_is_zero: bool,
) -> PreprocessedPanel:
    """Divide out the calendar's effects, limit outliers and mark closures.

    Parameters
    ----------
    panel, sample
        The actuals that are demand, in one unit, of a shard and of its job's sample. Both have the same times.
    lifecycle, is_up_to_date
        As in `PreprocessedPanel`.
    settings
        `settings.preprocessing` turns the outlier handling and the closures off.
    absent_is_zero
        Whether a period without a row is a zero.
    """
    holidays, factors = count_holidays(panel, settings), fit_calendar_factors(panel, sample, settings)
    if factors is not None:
        panel = replace(panel, values=panel.values / factors[:, : panel.length])
    capped, recurring_share = panel.values, np.zeros(len(panel.ids))
    limited, is_replaced = panel.values, np.zeros(panel.values.shape, bool)
    if settings.preprocessing.outliers == "auto":
        capped, limited, is_replaced, recurring_share = limit_outliers(panel, holidays, settings.n_jobs)
    cells = np.nonzero(abs(limited - capped) > 0)

    closed = np.zeros(holidays.shape, bool)
    omitted = np.zeros((len(panel.ids), panel.horizon), bool)
    if panel.closed is not None:
        closed[:, : panel.length] = panel.closed[:, : panel.length] & np.isnan(panel.values)
    if settings.preprocessing.closures == "auto":
        if panel.closed is not None and not absent_is_zero:
            omitted = panel.closed[:, panel.length :].copy()
        closed[:, panel.length :] = omitted | find_closures(panel)

    panel = replace(
        panel,
        values=limited,
        outliers=is_replaced if is_replaced.any() else None,
        closed=closed if closed.any() else None,
    )
    if isinstance(settings.holidays, RegionalHolidays):
        flags = {f"holiday in {settings.holidays.column}": holidays.astype(np.float32)}
        panel = replace(panel, known=panel.known | flags)
    return PreprocessedPanel(
        panel=panel,
        unlimited=csr_array((capped[cells], cells), capped.shape),
        recurring_share=recurring_share,
        calendar_factors=None if factors is None else factors[:, panel.length :],
        omitted=omitted,
        is_up_to_date=is_up_to_date,
        lifecycle=lifecycle,
    )
