"""The commands that follow a forecast: how good it is, why it is so, and what it would be if."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from forecasting_lib.cli import output
from forecasting_lib.cli.options import (
    JobFile,
    Only,
    Search,
    Searching,
    SourceUrl,
    StoreUrl,
    one_job,
    writing,
)
from forecasting_lib.errors import ConfigError

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = 10  # rows of a table
_SHARES = ("wape", "bias", "coverage", "skill", "share", "gain", "change")


def _show(figures: pd.DataFrame, title: str, *, spread: bool = False, most: int = _SHOWN) -> None:
    """The first rows, or with `spread` rows from all over the table."""
    import numpy as np

    from forecasting_lib.evaluation.scores import percent

    if len(figures) > most:
        title += f" ({most} of {len(figures):,})"
        figures = figures.iloc[np.linspace(0, len(figures) - 1, most).round() if spread else slice(most)]
    shares = {name: figures[name].map(percent) for name in figures if name.endswith(_SHARES)}
    output.show(figures.assign(**shares).reset_index(), title)


def backtest(
    job: JobFile,
    windows: Annotated[
        int | None, Option(min=1, help="How many origins; by default 3, or all from --from.")
    ] = None,
    step: Annotated[
        int | None,
        Option(min=1, help="The least periods between them; by default the horizon, or 1 with --from."),
    ] = None,
    first: Annotated[str | None, Option("--from", metavar="ORIGIN", help="The first origin.")] = None,
    last: Annotated[str | None, Option("--to", metavar="ORIGIN", help="The last origin.")] = None,
    search: Searching = Search.auto,
    out: Annotated[Path | None, Option(help="Write the forecasts and actuals here.")] = None,
    report: Annotated[Path | None, Option(help="Write a page with charts to this .html file.")] = None,
    only: Only = None,
    store: StoreUrl = None,
    source_url: SourceUrl = None,
) -> None:
    """Score runs at past origins of the job's schedule. The job's store is not changed."""
    from forecasting_lib.monitor.pages import backtest_page
    from forecasting_lib.pipeline import backtesting
    from forecasting_lib.store.exports import format_of, with_attributes, write_table

    kind, one = out and format_of(out.name), one_job(job, only, store, source_url)
    found = backtesting.backtest(one, windows, step, output.track, first=first, last=last, search=search)
    output.show(found.scores.rename_axis("method").reset_index(), found.title)
    output.say(found.basis + "\n")
    _show(found.by("origin").rename(found.panel.periods.shown), "By origin", spread=True)
    _show(found.by("step"), "By step", spread=True)
    for group in (*found.groups, ("series_id",)):
        _show(found.by(*group).sort_values("share", ascending=False), f"By {'/'.join(group)}")
    _show(found.total_scores, "Totals", most=len(found.total_scores))
    for comparison in found.comparisons:
        output.say(comparison.in_words(), "bold")
    for note in found.notes:
        output.say(note, "yellow")
    if out and kind:
        with writing(out) as file:
            write_table(with_attributes(found.rows, found.panel.attributes), file, kind)
    if report:
        with writing(report) as file:
            file.write(backtest_page(found).encode())


def compare(
    job: JobFile,
    other: Annotated[Path, Argument(metavar="OTHER", help="The other job's YAML file.")],
    first: Annotated[
        str | None, Option("--from", metavar="PERIOD", help="The first period to compare.")
    ] = None,
    last: Annotated[str | None, Option("--to", metavar="PERIOD", help="The last one.")] = None,
    only: Only = None,
    store: StoreUrl = None,
) -> None:
    """Say which of two jobs' published forecasts were better, on the rows that they share."""
    from forecasting_lib.evaluation.comparisons import PAIRED_SUMS, paired_figures
    from forecasting_lib.evaluation.published import window_in_words
    from forecasting_lib.pipeline.published import compare_jobs

    one, two = one_job(job, only, store), one_job(other, only, store)
    found, sums, periods = compare_jobs(one, two, first, last)
    if found.points:
        title = f"{one.name} and the other, {two.name}, for {window_in_words(found._asdict(), periods)}"
        _show(paired_figures(sums.groupby("step")[list(PAIRED_SUMS)].sum()), title, spread=True)
    output.say(found.in_words(one.name), "bold")


def explain(
    job: JobFile,
    series: Annotated[
        list[str] | None,
        Option(metavar="ID", help="A series_id; give it again for more. A job of one needs none."),
    ] = None,
    out: Annotated[Path | None, Option(help="A .csv, .parquet or .xlsx file, or .html for a chart.")] = None,
    only: Only = None,
    store: StoreUrl = None,
) -> None:
    """Split the latest forecast into parts that add up: level, trend, seasons, holidays and covariates."""
    import pandas as pd

    from forecasting_lib.monitor.pages import explanation_page
    from forecasting_lib.pipeline.published import latest_fitted
    from forecasting_lib.planning import explanations
    from forecasting_lib.store.exports import format_of, write_table

    kind = out and ("html" if out.suffix.lower() == ".html" else format_of(out.name))
    one, frames = one_job(job, only, store), []
    for fitted, own in latest_fitted(one, series or ()):
        ids, periods = fitted.forecast.attributes.index, fitted.preprocessed.panel.periods
        if not series and len(ids) > 1:
            raise ConfigError(f"Choose one of the job's series with --series, such as {ids[0]!r}.")
        frames.append(explanations.explain(fitted, own or list(ids)))
    rows = pd.concat(frames, ignore_index=True)
    for name, own in rows.groupby("series_id", sort=False):
        parts = own.pivot_table("value", "target_time", "component", sort=False).rename(periods.shown)
        parts.insert(0, "forecast", parts.sum(axis=1), allow_duplicates=True)
        output.show((parts.round(6) + 0.0).reset_index().head(31 if out else None), str(name))
    if out and kind:
        with writing(out) as file:
            if kind == "html":
                file.write(explanation_page(one, periods, rows).encode())
            else:
                write_table(rows, file, kind)


def scenario(
    job: JobFile,
    future: Annotated[Path, Option(help="The time, any key columns, and the future covariates that differ.")],
    out: Annotated[Path, Option(help="A .csv, .parquet or .xlsx file.")],
    only: Only = None,
    store: StoreUrl = None,
) -> None:
    """Forecast under other future covariates, with the saved model. Publishes nothing."""
    from forecasting_lib.config import Source
    from forecasting_lib.ensemble.forecast import drop_omitted
    from forecasting_lib.evaluation.scores import percent
    from forecasting_lib.pipeline.published import latest_fitted
    from forecasting_lib.planning import scenarios
    from forecasting_lib.store.exports import format_of, with_attributes, write_table

    kind, one = format_of(out.name), one_job(job, only, store)
    if not future.is_file():
        raise ConfigError(f"--future: there is no file {future}.")
    source = Source(path=str(future.resolve()), date_order=one.source.date_order, decimal=one.source.decimal)
    found, rows = scenarios.scenario(one, (fitted for fitted, _ in latest_fitted(one)), source)
    rows = drop_omitted(rows)
    moved, total, baseline = rows[rows.forecast != rows.baseline], rows.forecast.sum(), rows.baseline.sum()
    change = f" ({percent(total / baseline - 1, '+')})" if baseline > 0 else ""
    output.say(
        f"{len(moved):,} forecasts of {moved.series_id.nunique():,} series change. "
        f"The total goes from {baseline:,.1f} to {total:,.1f}{change}."
    )
    with writing(out) as file:
        write_table(with_attributes(rows, found.attributes), file, kind)
