"""The manual's examples run, and its references are complete."""

import re

import pytest
import typer.main
import yaml
from pydantic import BaseModel

from forecasting_lib.cli.commands import app
from forecasting_lib.config import Job
from forecasting_lib.config.job import Expand
from forecasting_lib.ensemble.forecast import METHODS
from forecasting_lib.store.database import PUBLIC_TABLES, Store
from tests.projects import ROOT, sales

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text(), re.S)


def keys(model, prefix=""):
    for name, field in model.model_fields.items():
        inner = Expand if name == "expand" else field.annotation
        nested = isinstance(inner, type) and issubclass(inner, BaseModel)
        yield from keys(inner, f"{prefix}{name}.") if nested else [prefix + name]


def test_the_job_files_reference_has_exactly_its_keys():
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", PAGES["job-file.md"].read_text(), re.M))
    assert {*re.findall(r"`(.*?)`", first_cells), "future_source"} == set(keys(Job))


@pytest.mark.parametrize("block", [block for page in PAGES for block in blocks(page, "yaml")])
def test_a_yaml_example_is_a_valid_job(block):
    needed = {"name": "a", "source": {"path": "a"}, "columns": {"time": "t", "target": "y"}, "horizon": 7}
    assert Job.model_validate(needed | yaml.safe_load(block)).model_fields_set >= yaml.safe_load(block).keys()


def test_the_python_examples():
    examples, names = blocks("python.md", "python") + blocks("members.md", "python"), {}
    assert len(examples) == 8
    for example in examples:
        exec(example, names)


def test_the_data_dictionary_and_its_queries(anywhere):
    anywhere.write(sales()).run("2024-04-20", "never")
    anywhere.run(search="never")
    page = PAGES["tables.md"].read_text()
    lines = dict(re.findall(r"^\| `(\w+)` \|(.*)$", page, re.M))
    assert set(lines) == {*PUBLIC_TABLES, *METHODS, "method"} - {"omitted"}
    with Store.of(anywhere.job).reading() as session:
        for name in PUBLIC_TABLES:
            described = lines[name].replace("As `forecasts`", lines["forecasts"]) + "`job`"
            assert [column.name for column in session[name].c if f"`{column.name}`" not in described] == []
    week = re.search(r"In SQLite, the week is `(.*?)`", page)[1]
    queries = blocks("tables.md", "sql")
    if anywhere.job.store.startswith("sqlite"):
        queries = [query.replace("date_trunc('week', target_date)", week) for query in queries]
    latest, wape, freshness, stock = map(anywhere.sql, queries)
    assert (len(latest), len(wape), len(freshness), len(stock)) == (21, 7, 1, 3)
    assert [str(week)[:10] for week in wape.week.unique()] == ["2024-04-15", "2024-04-22"]
    assert wape.wape.between(0, 0.1).all()


def test_commands_and_options_in_the_docs_exist():
    commands = typer.main.get_command(app).commands
    assert set(re.findall(r"^\| `forecast (\w+)", PAGES["your-data.md"].read_text(), re.M)) == set(commands)
    for page in PAGES.values():
        inline = re.findall(r"(?:`|bin/)forecast (\w+)(.*)", page.read_text())
        typed = re.findall(r"^forecast (\w+)(.*)", "".join(blocks(page.name, "sh")), re.M)
        for name, rest in inline + typed:
            options = {option for parameter in commands[name].params for option in parameter.opts}
            assert set(re.findall(r"--[a-z-]+", rest)) <= options


def test_links_lead_somewhere():
    for page in PAGES.values():
        for target, heading in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
            assert (page.parent / target).exists()
            assert (
                not heading
                or f"# {heading.replace('-', ' ')}\n" in (page.parent / target).read_text().lower()
            )
