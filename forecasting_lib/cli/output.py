"""What the commands print. Text from data is never read as markup."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rich import box, progress
from rich.console import Console
from rich.prompt import Prompt
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    import pandas as pd

    from forecasting_lib.pipeline.runner import Observer

console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
_progress_console = Console(stderr=True)


def _safe(text: object) -> str:
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", str(text))


def say(text: str, style: str | None = None) -> None:
    console.print(_safe(text), style=style)


def ask(question: str, answers: Sequence[str]) -> str:
    """One of the answers, by its number. Enter takes the first."""
    say(question, "bold")
    for number, answer in enumerate(answers, 1):
        say(f"  {number}  {answer}")
    numbers = [str(number) for number in range(1, len(answers) + 1)]
    return answers[int(Prompt.ask("Number", choices=numbers, default="1", show_choices=False)) - 1]


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return "" if value != value else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return _safe(value)


def show(rows: pd.DataFrame, title: str | None = None) -> None:
    table = Table(title=title and Text(title), box=box.SIMPLE_HEAD, title_justify="left", pad_edge=False)
    for name, column in rows.items():
        table.add_column(
            Text(str(name)), justify="right" if column.dtype.kind in "if" else "left", overflow="fold"
        )
    for row in rows.itertuples(index=False):
        table.add_row(*(Text(_cell(value)) for value in row))
    Console(width=None if console.is_terminal else 160).print(table)


def track(items: Sequence[Any]) -> Iterable[Any]:
    return progress.track(
        items, "Running", console=_progress_console, transient=True, disable=not _progress_console.is_terminal
    )


@contextmanager
def steps() -> Iterator[Observer]:
    """A bar for the step that is running, and a line for each that has ended."""
    columns = (
        progress.TextColumn("{task.description:<15}"),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("starting", total=10)

        def observe(step: str, summary: str | None) -> None:
            bar.update(task, description=step, advance=summary is not None)
            if summary:
                say(f"{step:<15}{summary}", "bold red" if step == "alert" else None)

        yield observe
