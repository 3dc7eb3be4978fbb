import numpy as np
import pytest

from forecasting_lib.pipeline.comparison import compare
from tests.projects import sales


def test_the_plots_agree_with_the_table_and_show_what_would_be_published(project):
    rows = sales(30, days=120)
    rows = rows.assign(units=np.random.default_rng(0).poisson(0.3, len(rows)))
    rows = rows[rows.date != rows.date.unique()[-3]]
    found = compare(project.write(rows).panel(), project.job, ["pso"])
    for name, curve in found.convergence["fine"].items():
        assert curve.dropna().iloc[-1] == pytest.approx(found.scores["CV loss"][name])
    assert found.held_out.forecast.sum() == pytest.approx(found.held_out.actual.sum(), rel=0.25)
    assert found.held_out.actual.isna().tolist()[-4:] == [False, True, False, False]
    assert found.members.weight.sum() == pytest.approx(1)
    assert "weighing the members" in found.verdict
