"""The commands. Each imports what it needs only when it runs, so that `--help` is quick."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from forecasting_lib.cli import output, planning
from forecasting_lib.cli.options import (
    Accepted,
    AsOf,
    JobFile,
    Only,
    Reload,
    Search,
    Searching,
    SourceUrl,
    StoreUrl,
    jobs_of,
    one_job,
    writing,
)
from forecasting_lib.errors import ConfigError, DataError

app = typer.Typer(
    help="Scheduled forecasts from a swarm-tuned random forest. Start with `forecast init DATA`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.command()
def init(
    data: Annotated[str, Argument(help="A file, a glob or a URL.")],
    horizon: Annotated[int | None, Option(min=1, help="Periods to forecast.")] = None,
    target: Annotated[str | None, Option(help="The column to forecast.")] = None,
    date_order: Annotated[str | None, Option(help="dmy or mdy, if the dates fit both.")] = None,
    decimal: Annotated[str | None, Option(help="The decimal mark, if the numbers fit both.")] = None,
    encoding: Annotated[str | None, Option(help="Unless it is Unicode or Windows-1252.")] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Any setting of the job, such as source.aggregate=mean."),
    ] = None,
    out: Annotated[Path | None, Option(help="The job file; by default NAME.yaml here.")] = None,
) -> None:
    """Look at a file, and write a job that reads and validates it."""
    from forecasting_lib.config.job import parse_setting
    from forecasting_lib.files import redact
    from forecasting_lib.proposal import propose

    options = {"horizon": horizon, "columns.target": target, "source.date_order": date_order}
    options |= {"source.decimal": decimal, "source.encoding": encoding}
    given = {key: value for key, value in options.items() if value} | dict(map(parse_setting, settings or []))
    local = "://" not in data
    proposal = propose(
        os.path.abspath(data) if local else data, given, output.ask if sys.stdin.isatty() else None
    )
    out = out or Path(f"{proposal.settings['name']}.yaml")
    if out.exists():
        raise ConfigError(f"{out} already exists. Remove it, or choose another --out.")
    if local and not os.path.isabs(data):
        proposal.settings["source.path"] = os.path.relpath(data, out.resolve().parent)
    with writing(out) as file:
        file.write(proposal.text().encode())
    output.say(redact(proposal.text()))
    for line in proposal.summary:
        output.say(line, "yellow" if line.startswith("Warning") else None)
    output.say(f"Check what was inferred, then: forecast run {out}")


@app.command()
def check(
    job: JobFile,
    as_of: AsOf = None,
    accept: Accepted = None,
    reload: Reload = False,
    only: Only = None,
    store: StoreUrl = None,
    source_url: SourceUrl = None,
) -> None:
    """Read and validate a job's data. Changes nothing."""
    from forecasting_lib.pipeline import cohorts, intake
    from forecasting_lib.pipeline.run import Ticket
    from forecasting_lib.validation.findings import require_passed

    for one in jobs_of(job, only, store, source_url):
        grid, findings = intake.check(
            one, Ticket.model_validate({"as_of": as_of, "accept": accept or (), "reload": reload})
        )
        count, text = len(grid.layout.keys), grid.periods.text
        output.say(
            f"{one.name}: {count:,} series at frequency {grid.periods.frequency}, {text(grid.times[0])} to "
            f"{text(grid.origin)}; {cohorts.actuals_in_words(grid)}."
        )
        for finding in findings:
            label = "info" if finding.severity == "info" else "ok" if finding.passed else finding.severity
            output.say(
                f"  {label:<8}{finding.message or finding.check}",
                {"error": "red", "warning": "yellow"}.get(label),
            )
            for example in finding.examples:
                output.say(
                    "            " + ", ".join(f"{name}={value}" for name, value in example.items()), "dim"
                )
        require_passed(findings)


@app.command()
def run(
    job: JobFile,
    as_of: AsOf = None,
    search: Searching = Search.auto,
    accept: Accepted = None,
    reload: Reload = False,
    only: Only = None,
    store: StoreUrl = None,
    source_url: SourceUrl = None,
) -> None:
    """Run the DAG's steps, without Airflow."""
    from forecasting_lib.ensemble.forecast import drop_omitted
    from forecasting_lib.pipeline.run import Ticket
    from forecasting_lib.pipeline.runner import run_job
    from forecasting_lib.sql import shown_database

    for one in jobs_of(job, only, store, source_url):
        ticket = Ticket.model_validate(
            {"as_of": as_of, "search": search, "accept": accept or (), "reload": reload}
        )
        with output.steps() as observer:
            done = run_job(one, ticket, observer)
        if not ticket.skipped:
            forecast = done.files.get("forecast")
            output.say("")
            output.show(
                drop_omitted(forecast.of_steps(slice(7)).frame())
                .head(7)
                .drop(columns="origin")
                .astype({"target_time": str}),
                f"{one.name}: the first of {forecast.row_count:,} rows",
            )
        output.say(
            f"The tables are in {shown_database(one.store)}. Next: forecast export, or forecast report."
        )


@app.command()
def replay(
    job: JobFile,
    first: Annotated[str, Option("--from", metavar="ORIGIN")],
    last: Annotated[str, Option("--to", metavar="ORIGIN")],
    search: Searching = Search.auto,
    only: Only = None,
    store: StoreUrl = None,
    source_url: SourceUrl = None,
) -> None:
    """Run and publish once per period, in order."""
    from forecasting_lib.pipeline import replay as replays
    from forecasting_lib.pipeline.publishing import alert

    for one in jobs_of(job, only, store, source_url):
        counts = dict.fromkeys(["published", "searched", "alerted", "refused"], 0)
        for origin, done, refusal in replays.replay(one, first, last, search, output.track):
            searched, alerted = bool(done and done.ticket.decision == "search"), alert(done) if done else ""
            for name, happened in zip(counts, (done, searched, alerted, refusal), strict=True):
                counts[name] += bool(happened)
            note = (
                f"{done.ticket.decision}: {done.files.get('plan').reason} {alerted}"
                if done
                else f"refused: {refusal}"
            )
            output.say(
                f"{str(origin).removesuffix(' 00:00:00')}  {note}", "red" if refusal or alerted else None
            )
        output.say(f"{one.name}: " + ", ".join(f"{count} {name}" for name, count in counts.items()) + ".")
        if not counts["published"]:
            raise DataError("Every origin was refused.")


for command in (planning.backtest, planning.compare, planning.explain, planning.scenario):
    app.command()(command)


@app.command(context_settings={"allow_extra_args": True})
def tune(
    context: typer.Context,
    job: JobFile,
    optimizer: Annotated[
        list[str] | None, Option(help="pso, iso, sabo, ssa, or a pair such as iso+pso. By default all four.")
    ] = None,
    out: Annotated[Path | None, Option(help="The page of plots; by default NAME.tuning.html here.")] = None,
    as_of: AsOf = None,
    only: Only = None,
    store: StoreUrl = None,
    source_url: SourceUrl = None,
) -> None:
    """Compare searches with the default forest, grid and random search. Publishes nothing."""
    from forecasting_lib.monitor.pages import tuning_page
    from forecasting_lib.optimizers import Stage
    from forecasting_lib.pipeline import cohorts, comparison, intake
    from forecasting_lib.pipeline.preprocessing import preprocess_history
    from forecasting_lib.pipeline.run import Ticket
    from forecasting_lib.validation.findings import require_passed

    names = [*(optimizer or ()), *context.args] or ["pso", "iso", "sabo", "ssa"]
    for name in "+".join(names).split("+"):
        Stage(name)  # refuses an unknown name before any work is done
    one = one_job(job, only, store, source_url)
    grid, findings = intake.check(one, Ticket(as_of=as_of))
    require_passed(findings)
    found = comparison.compare(preprocess_history(cohorts.trimmed(grid))[0].panel, one, names, output.track)
    output.show(found.scores.reset_index(), f"On held-out dates; means over {comparison.SEEDS} seeds")
    output.show(found.members.reset_index(), "The members, with the best params")
    output.say(found.verdict)
    for name, spread in found.unstable.items():
        output.say(f"{name} is unstable: its held-out loss differs by {spread:.0%} between seeds.", "yellow")
    output.say(f"Best by cross-validation: {found.best}")
    output.say(
        f"The forest's scaled error: {found.out_of_bag_error:.3g} out of bag, "
        f"{found.cross_validated_error:.3g} cross-validated."
    )
    output.say(
        "Most used features: "
        + ", ".join(f"{name} {share:.0%}" for name, share in found.importance.head(6).items())
    )
    with writing(out or Path(f"{one.name}.tuning.html")) as file:
        file.write(tuning_page(one, found).encode())


@app.command()
def export(
    job: JobFile,
    out: Annotated[Path, Option(help="A .csv, .parquet or .xlsx file.")],
    table: Annotated[str, Option(help="A table or view of the store.")] = "forecasts_latest",
    only: Only = None,
    store: StoreUrl = None,
) -> None:
    """Write the job's rows of a table to a file."""
    import pandas as pd

    from forecasting_lib.store.database import Store
    from forecasting_lib.store.exports import export_sheets, export_table, format_of, write_export

    kind, parts = format_of(out.name), []
    for one in jobs_of(job, only, store):
        with Store.of(one).reading() as session:
            parts.append(
                export_sheets(session, table) if kind == "xlsx" else {table: export_table(session, table)}
            )
    with writing(out) as file:
        names = dict.fromkeys(name for sheets in parts for name in sheets)
        joined = {
            name: pd.concat([part[name] for part in parts if name in part], ignore_index=True)
            for name in names
        }
        write_export(joined, file, kind)


@app.command()
def report(
    job: JobFile,
    out: Annotated[Path, Option(help="An .html file.")],
    series: Annotated[str | None, Option(help="The series to chart, besides the worst ones.")] = None,
    only: Only = None,
    store: StoreUrl = None,
) -> None:
    """Write the monitoring page as one self-contained file."""
    from forecasting_lib.monitor.pages import report_page

    page = report_page(one_job(job, only, store), series)
    with writing(out) as file:
        file.write(page.encode())


@app.command()
def pin(
    job: JobFile,
    origin: Annotated[str | None, Argument(help="The published run whose params to keep.")] = None,
    release: Annotated[bool, Option("--release", help="Let the job search again.")] = False,
    only: Only = None,
    store: StoreUrl = None,
) -> None:
    """Hold a job to the params of an earlier run, or release it."""
    from forecasting_lib.pipeline import pinning

    if release == bool(origin):
        raise ConfigError("Give an origin, or --release.")
    one = one_job(job, only, store)
    params: Any = pinning.pin(one, origin)
    output.say(f"{one.name} is released." if release else f"{one.name} is pinned to {params}.")


@app.command()
def history(
    job: JobFile,
    restore: Annotated[int | None, Option(metavar="VERSION", help="Go back to this version.")] = None,
    only: Only = None,
    store: StoreUrl = None,
) -> None:
    """List the accepted versions of a job's history, or go back to one."""
    from forecasting_lib.pipeline import undoing

    one = one_job(job, only, store)
    if restore is None:
        output.show(undoing.versions(one), f"{one.name}: actuals added, corrected and deleted, by version")
        return
    number, count = undoing.restore(one, restore)
    output.say(f"Version {restore} is back, as version {number}, with {count:,} actuals.")
    output.say("The next run reads whatever the source holds beyond it, so correct the source first.")


@app.command()
def withdraw(
    job: JobFile,
    origin: Annotated[str, Argument(help="The published origin to take back.")],
    only: Only = None,
    store: StoreUrl = None,
) -> None:
    """Take a published origin out of the tables."""
    from forecasting_lib.pipeline import undoing

    latest = undoing.withdraw(one_job(job, only, store), origin)
    output.say(
        f"{origin} is withdrawn. " + (f"The latest origin is {latest}." if latest else "None is left.")
    )
