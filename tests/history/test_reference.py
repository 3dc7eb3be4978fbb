"""Random weeks in the life of a source, beside a short and slow model of what the history must then be."""

import os
import random
import shutil
from collections import Counter
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from forecasting_lib.errors import DataError
from forecasting_lib.history import folder
from forecasting_lib.history.panel_builder import PanelBuilder
from forecasting_lib.pipeline import custody, intake, undoing
from forecasting_lib.pipeline.run import Ticket
from forecasting_lib.store import actuals
from forecasting_lib.store.database import Store
from forecasting_lib.validation.history_changes import check_history_change

SHOPS, WINDOW, FIRST = "abcd", 10, date(2023, 3, 1)
SEEDS = int(os.environ.get("FORECAST_TEST_SEEDS", 1))


class Business:
    """Rows of (shop, day, units), and the ways in which they are exported."""

    def __init__(self, folder, rng, summed, export):
        self.folder, self.rng, self.summed, self.export = folder, rng, summed, export
        self.rows, self.days, self.names, self.writes = [], 0, {}, 0
        for _ in range(45):
            self.new_day()

    def units(self):
        return self.rng.randint(100, 9999) / 100

    def new_day(self):
        for shop in SHOPS:
            self.rows += [
                (shop, self.days, self.units()) for _ in range(self.rng.randint(2, 4) if self.summed else 1)
            ]
        self.days += 1

    def recent(self):
        """The position of a row that is well inside what every export holds."""
        return self.rng.choice(
            [n for n, row in enumerate(self.rows) if -WINDOW + 3 < row[1] - self.days < -1]
        )

    def correct(self):
        place = self.recent()
        self.rows[place] = (*self.rows[place][:2], self.units())

    def cancel(self):
        del self.rows[self.recent()]

    def late_row(self):
        taken = {row[:2] for row in self.rows}
        cells = [(shop, self.days - back) for shop in SHOPS for back in range(2, 6)]
        if free := [cell for cell in cells if self.summed or cell not in taken]:
            self.rows.append((*self.rng.choice(free), self.units()))

    def rename(self):
        name = self.rng.choice(list(self.files()))
        self.names[name] = f"{name}-renamed{self.writes}"

    def files(self):
        """Rows by file. The first export has everything."""
        start = self.days - WINDOW if self.writes and self.export not in ("whole", "parts") else 0
        files = {}
        for row in sorted(row for row in self.rows if row[1] >= start):
            name = {
                "whole": "all",
                "rolling": "recent",
                "dated": f"export{self.days}",
                "by shop": row[0],
                "by day": f"day{row[1]}",
                "parts": f"part-0000{self.rng.randrange(3)}-{self.writes}",
            }[self.export]
            files.setdefault(name, []).append(row)
        return files

    def write(self, files):
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        for name, rows in files.items():
            lines = [f"{FIRST + timedelta(day)},{shop},{units}\n" for shop, day, units in rows]
            (self.folder / f"{self.names.get(name, name)}.csv").write_text(
                "date,shop,units\n" + "".join(lines)
            )
        self.writes += 1


def expected(accepted, files):
    """The source speaks for the days that it covers. Earlier ones stay as they were accepted."""
    rows = [row for rows in files.values() for row in rows]
    sums = Counter()
    for shop, day, units in rows:
        sums[shop, day] += units
    start = min(day for _, day, _ in rows)
    return {cell: units for cell, units in accepted.items() if cell[1] < start} | sums


def read(job, reload=False):
    return intake.updated_history(job, custody.saved_history(job), Ticket(reload=reload), may_write=True)


def accept(job, history):
    """A run without the model."""
    grid = PanelBuilder(job, history, history.end(job))
    if (change := check_history_change(grid)).blocks:
        raise DataError(change.message)
    if not custody.accept(job, history, grid.origin):
        return False
    with Store.of(job).writing() as session:
        actuals.write_actuals(
            session,
            lambda _: [grid.panel],
            actuals.checksums(grid.panel),
            history.manifest.version,
            grid.origin,
            False,
        )
        actuals.write_series(
            session,
            actuals.described(grid.panel),
            ("shop",),
            np.full(len(grid.panel.ids), "active"),
            False,
            newest=True,
        )
    return True


def run(job, reload=False):
    Store.open(job)
    assert accept(job, read(job, reload))


def held(job):
    rows = custody.accepted_history(job).rows
    sums = rows.groupby([rows[":shop"].astype(str), (rows.time - pd.Timestamp(FIRST)).dt.days]).value.sum()
    return {cell: units for cell, units in sums.items() if units}


def live_through(project, seed, summed, export, steps):
    rng = random.Random(f"{seed} {summed} {export}")
    source = {"path": "in", "aggregate": "sum" if summed else None}
    job, business = project.configure(source=source).job, Business(project.folder / "in", rng, summed, export)
    accepted, versions, story = {}, {}, []

    def deliver(reload=False):
        nonlocal accepted
        business.write(files := business.files())
        run(job, reload)
        accepted = expected(accepted, files)
        assert held(job) == pytest.approx(accepted), story
        versions[custody.accepted_manifest(job).version] = accepted
        return files

    deliver()
    events = [
        "correct",
        "cancel",
        "late_row",
        "rename",
        "cut",
        "mistype",
        "reload",
        "restore",
        "lose",
        "overtake",
    ]
    for event in rng.sample(events * 3, steps):
        story.append(event)
        if rng.random() < 0.7:
            business.new_day()
        if event == "cut" and export in ("whole", "rolling", "by shop"):
            files = deliver()
            name = rng.choice(list(files))
            business.write(files | {name: files[name][: int(len(files[name]) * rng.uniform(0.2, 0.6))]})
            with pytest.raises(DataError):
                run(job)
            assert held(job) == pytest.approx(accepted), story
        elif event == "mistype" and export not in ("whole", "parts"):
            files, row = deliver(), business.rows[business.recent()]
            wrong = (row[0], row[1] - rng.choice([31, 365]), row[2])
            business.write(
                {name: [wrong if one == row else one for one in rows] for name, rows in files.items()}
            )
            run(job)
            now = held(job)
            differing = {
                cell for cell in now | accepted if now.get(cell) != pytest.approx(accepted.get(cell))
            }
            assert differing <= {row[:2], wrong[:2]}, story
        elif event == "restore":
            number = rng.choice(list(versions)[-3:])
            undoing.restore(job, number)
            accepted = versions[number]
            assert held(job) == pytest.approx(accepted), story
        elif event == "lose" and rng.random() < 0.5:
            shutil.rmtree(job.artifacts)
            versions.clear()
        elif event == "lose":
            for path in project.folder.glob("forecasts.db*"):
                path.unlink()
        elif event == "overtake":
            business.correct()
            business.write(business.files())
            slow = read(job)
            business.correct()
            deliver()
            assert not accept(job, slow)
        elif hasattr(business, event):
            getattr(business, event)()
        deliver(reload=event == "reload")


@pytest.mark.parametrize("export", ["whole", "rolling", "dated", "by shop", "by day", "parts"])
@pytest.mark.parametrize("summed", [False, True])
@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_history_agrees_with_the_reference(project, seed, summed, export):
    live_through(project, seed, summed, export, steps=14)


@pytest.mark.parametrize("export", ["whole", "rolling", "dated", "by shop", "by day", "parts"])
@pytest.mark.parametrize("summed", [False, True])
@pytest.mark.parametrize("seed", range(SEEDS))
def test_so_does_one_that_is_worked_on_a_piece_at_a_time(project, seed, summed, export, monkeypatch):
    monkeypatch.setattr(folder, "ROWS_AT_ONCE", 25)
    monkeypatch.setattr(folder, "SMALL_HISTORY", 0)
    monkeypatch.setattr(folder, "_PARTS_MERGED", 4)
    monkeypatch.setattr(folder, "load_sample", lambda job, manifest: folder.load(job, manifest))
    monkeypatch.setattr(folder, "pieces", lambda rows: folder.split_buckets(2))
    live_through(project, seed + 100, summed, export, steps=10)


@pytest.mark.parametrize("export", ["whole", "rolling"])
def test_small_parts_are_merged_and_every_version_still_opens(project, export, monkeypatch):
    monkeypatch.setattr(folder, "_PARTS_MERGED", 3)
    job = project.configure(source={"path": "in"}).job
    business, versions = Business(project.folder / "in", random.Random(0), False, export), [{}]
    for _ in range(12):
        business.write(files := business.files())
        run(job)
        versions.append(expected(versions[-1], files))
        for event in (business.new_day, business.correct, business.cancel):
            event()
    assert [part.level for part in custody.accepted_manifest(job).feeds[0].parts] == [2, 1]
    for number in (12, 9, 4, 1):
        undoing.restore(job, number)
        assert held(job) == versions[number]
