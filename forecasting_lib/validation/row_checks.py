"""The Great Expectations suites that a job's rows must pass: the built-in one, and the job's own."""

import logging
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from forecasting_lib.config import Job
from forecasting_lib.config.source import Expectation
from forecasting_lib.errors import plural
from forecasting_lib.history.merging import copies, row_keys
from forecasting_lib.history.panel_builder import PanelBuilder
from forecasting_lib.reading.parsing import field
from forecasting_lib.validation import expectations
from forecasting_lib.validation.findings import MAX_EXAMPLES, Finding
from forecasting_lib.validation.time_grid import advise_on_repeats

logging.getLogger("great_expectations").setLevel(logging.WARNING)
_ALWAYS_CHECKED_ROWS = 10_000
_COPIES = "\0copies"  # a name that no column has


def _run_expectations(frame: pd.DataFrame, expectations: Sequence[Any]) -> list[Any]:
    """Return each expectation's result, in order."""
    import great_expectations as gx
    from great_expectations.data_context.types import base

    settings = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=base.ProgressBarsConfig(globally=False),
        analytics_enabled=False,
    )
    context = gx.get_context(settings, mode="ephemeral")
    asset = context.data_sources.add_pandas("job").add_dataframe_asset("rows")
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame})
    for index, expectation in enumerate(expectations):
        expectation.meta = {"index": index}
    detail = {"result_format": "SUMMARY", "partial_unexpected_count": MAX_EXAMPLES}
    results = batch.validate(
        gx.ExpectationSuite("job", expectations=expectations), result_format=detail
    ).results
    return sorted(results, key=lambda result: result.expectation_config.meta["index"])


def _select_unchecked_rows(grid: PanelBuilder) -> pd.DataFrame:
    """Return the rows up to the origin that have not passed before, with the number of rows that share each key."""
    rows, (codes, labels) = grid.history.rows, grid.row_periods
    is_unchecked = np.asarray(
        (labels <= grid.origin) & (labels > pd.Timestamp(grid.history.manifest.checked or "1600"))
    )
    rows, cells = (
        (rows, grid.cells)
        if is_unchecked.all()
        else (rows[selected := is_unchecked[codes]], grid.cells[selected])
    )
    if grid.job.source.aggregate or not grid.has_repeats:
        return rows.assign(**{_COPIES: np.int8(1)})
    counted = np.where(rows.value.notna(), cells + 1, 0)
    return rows.assign(**{_COPIES: np.where(counted > 0, copies(counted), 1)})


class _Check(NamedTuple):
    name: str
    problem: str
    expectation: Any
    severity: str = "error"
    advice: str = ""


def _check_built_in(grid: PanelBuilder, rows: pd.DataFrame) -> list[Finding]:
    import great_expectations.expectations as gxe

    names, largest = _map_column_names(grid.job, rows), sys.float_info.max
    checks, is_suspect = [], rows[_COPIES].to_numpy() > 1
    for internal_name, name in names.items():
        if name in grid.job.columns.series:
            # One key may be empty beside another, as a country's province may.
            others = [
                other for other in names if other != internal_name and names[other] in grid.job.columns.series
            ]
            if (empty := rows[internal_name].isna().to_numpy()).any() and others:
                is_named = empty & rows[others].notna().any(axis=1).to_numpy()
                rows = rows.assign(
                    **{internal_name: rows[internal_name].cat.add_categories("").mask(is_named, "")}
                )
            given, advice = (
                gxe.ExpectColumnValuesToNotBeNull(column=name),
                " Fill it in, or remove those lines.",
            )
            checks.append(_Check(f"{name} is given", f"{name!r} is empty", given, advice=advice))
            is_suspect |= rows[internal_name].isna().to_numpy()
        elif rows[internal_name].dtype.kind == "f":
            finite = gxe.ExpectColumnValuesToBeBetween(column=name, min_value=-largest, max_value=largest)
            checks.append(_Check(f"{name} is finite", f"{name!r} is infinite", finite))
            is_suspect |= np.isinf(rows[internal_name].to_numpy())
    problem = f"A series has different values for one period ({advise_on_repeats(grid)})"
    checks.append(
        _Check("unique_keys", problem, gxe.ExpectColumnValuesToBeBetween(column=_COPIES, max_value=1))
    )
    # Great Expectations takes a second for a few million rows, so it gets the first rows and the suspect ones.
    is_suspect[:_ALWAYS_CHECKED_ROWS] = True
    return _evaluate_checks(grid, rows[is_suspect], checks)


def _check_job_expectations(
    grid: PanelBuilder, rows: pd.DataFrame, plans: Sequence[pd.DataFrame]
) -> list[Finding]:
    """Check the unchecked rows. Expectations on known-future columns also see the horizon and `future_source`."""
    job, history, (codes, labels) = grid.job, grid.history, grid.row_periods
    if not job.validation.expectations:
        return []
    ahead = history.rows[np.asarray((labels > grid.origin) & (labels <= grid.times[-1]))[codes]]
    tables = [
        ("", rows),
        ("future rows: ", ahead),
        *(("future_source: ", _select_current_plans(grid, table)) for table in plans),
    ]
    names = [job.columns.time[0], job.columns.target, *job.columns.series, *job.columns.covariates]
    known, unknown = set(job.columns.known_future), {job.columns.target, *job.columns.past}
    findings = []
    for prefix, table in tables:
        present, applicable = set(_map_column_names(job, table).values()), []
        for given in job.validation.expectations:
            used = set(np.hstack([[], *expectations.resolve_columns(given, names).values()]))
            if used <= present and (not prefix or (used & known and not used & unknown)):
                applicable.append(given)
        if applicable and len(table):
            frame = expectations.make_comparable(_build_frame(grid, table), applicable)
            checks = [
                _Check(
                    prefix + given.expect,
                    f"{prefix}{given.expect} ({_format_arguments(given)}) is not met",
                    expectations.build_expectation(given, frame, grid.periods),
                    given.severity,
                )
                for given in applicable
            ]
            findings += _evaluate_checks(grid, table, checks, frame)
    return findings


def _format_arguments(given: Expectation) -> str:
    return ", ".join(f"{name}={value}" for name, value in given.args.items())


def _select_current_plans(grid: PanelBuilder, plans: pd.DataFrame) -> pd.DataFrame:
    """Return the latest version of each row of `future_source`, for the periods that are not yet checked."""
    if checked := grid.history.manifest.checked:
        plans = plans[plans.time > min(pd.Timestamp(checked), grid.origin)]
    if "known_at" not in plans:
        return plans
    key = list(plans.filter([*map(field, grid.job.columns.series), "time"]))
    return plans.sort_values("known_at", kind="stable").drop_duplicates(key, keep="last").sort_index()


def _build_frame(grid: PanelBuilder, rows: pd.DataFrame) -> pd.DataFrame:
    """Use the job's column names, and text for categories, which Great Expectations cannot compare."""
    names = _map_column_names(grid.job, rows)
    frame = rows.filter([*names, _COPIES]).rename(columns=names)
    return frame.astype({name: str for name in frame if frame[name].dtype == "category"})


def _format_examples(grid: PanelBuilder, rows: pd.DataFrame) -> list[dict[str, str]]:
    return [
        {"file": row.file, "line": str(row.line)}
        | {
            shown: grid.periods.text(row.time) if name == "time" else str(row[name])
            for name, shown in _map_column_names(grid.job, rows).items()
        }
        for _, row in rows.iterrows()
    ]


def _describe_conflicts(grid: PanelBuilder, rows: pd.DataFrame) -> tuple[str, list[dict[str, str]]]:
    """Return the end of the message on repeated keys, and examples in which conflicting rows are adjacent."""
    rows = rows[rows[_COPIES] > 1]
    key = [rows[name] for name in rows.filter([*map(field, grid.job.columns.series), "known_at"])]
    periods = grid.periods.label(pd.DatetimeIndex(rows.time))
    groups = rows.groupby([periods, *key], observed=True, dropna=False).ngroup()
    shown = groups[groups < MAX_EXAMPLES].sort_values(kind="stable")
    examples = _format_examples(grid, rows.loc[shown.groupby(shown).head(2).index])
    one, other = examples[0], examples[min(1, len(examples) - 1)]
    same = [name for name in list(one)[2:] if one[name] == other[name]]
    sides = [
        ", ".join(f"{name}={row[name]}" for name in list(row)[2:] if name not in same)
        + f" at {row['file']} line {row['line']}"
        for row in (one, other)
    ]
    count, left_out = groups.nunique(), len(rows) - len(examples)
    text = f" in {count:,} {plural('case', count)}. The first is {', '.join(f'{name}={one[name]}' for name in same)}: "
    text += f"{sides[0].strip()}, but {sides[1].strip()}"
    if left_out:
        text += f". The examples leave out {left_out:,} more {plural('row', left_out)}"
    return text, examples


def _evaluate_checks(
    grid: PanelBuilder, rows: pd.DataFrame, checks: list[_Check], frame: pd.DataFrame | None = None
) -> list[Finding]:
    frame, findings = _build_frame(grid, rows) if frame is None else frame, []
    for check, result in zip(
        checks, _run_expectations(frame, [check.expectation for check in checks]), strict=True
    ):
        examples = _format_examples(grid, rows.loc[result.result.get("partial_unexpected_index_list") or []])
        count = int(result.result.get("unexpected_count") or 0)
        if examples and check.name == "unique_keys":
            detail, examples = _describe_conflicts(grid, rows)
        elif examples:
            first = dict(examples[0])
            detail = f" in {count:,} {plural('row', count)}, first at {first.pop('file')} line {first.pop('line')}: "
            detail += ", ".join(f"{name}={value}" for name, value in first.items())
        elif "observed_value" in result.result:
            detail = f": found {str(result.result['observed_value'])[:200]}"
        else:
            detail = ": it could not be evaluated on these columns"
        message = "" if result.success else f"{check.problem}{detail}.{check.advice}"
        findings.append(Finding(check.name, check.severity, result.success, count, message, examples))
    return findings


def _map_column_names(job: Job, rows: pd.DataFrame) -> dict[str, str]:
    names = {field(name): name for name in (*job.columns.series, *job.columns.covariates)}
    names |= {"time": job.columns.time[0], "value": job.columns.target}
    return {internal_name: job_name for internal_name, job_name in names.items() if internal_name in rows}


def check_rows(grid: PanelBuilder) -> list[Finding]:
    """Check the rows that have not passed before, and those of `future_source` that the origin knows."""
    job, findings, known_plans = grid.job, [], []
    if len(rows := _select_unchecked_rows(grid)):
        findings += _check_built_in(grid, rows)
    for plans in grid.history.tables[1:]:
        plans = plans[plans.time <= grid.times[-1]]
        if "known_at" in plans:
            plans = plans[plans.known_at < grid.periods.end(grid.origin).tz_convert(None)]
        known_plans.append(plans)
        key = plans.filter([*map(field, job.columns.series), "time", "known_at"]).columns
        is_summed = job.future_source and job.future_source.aggregate
        plans = plans.assign(**{_COPIES: 1 if is_summed else copies(row_keys(plans, key))})
        findings += [
            finding._replace(check=f"future_source: {finding.check}")
            for finding in _check_built_in(grid, plans)
        ]
    return findings + _check_job_expectations(grid, rows, known_plans)
