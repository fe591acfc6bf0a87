"""The dashboards' JSON. tests/e2e/test_monitoring.py runs its queries."""

import itertools
import json
import sys

import pytest
from serving import ROOT, run

GRAFANA = ROOT / "deploy/grafana"


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_the_json_is_current(tmp_path):
    result = run(sys.executable, GRAFANA / "write_dashboards.py", tmp_path)
    assert result.returncode == 0, result.stderr
    current = contents(tmp_path) == contents(GRAFANA / "dashboards")
    assert current, "Run deploy/grafana/write_dashboards.py"


@pytest.mark.parametrize("name", ["service", "farm", "layers"])
def test_panels_fill_the_grid_without_overlapping(name):
    panels = json.loads((GRAFANA / f"dashboards/{name}.json").read_text())["panels"]
    cells = sorted(
        cell
        for at in (panel["gridPos"] for panel in panels)
        for cell in itertools.product(
            range(at["y"], at["y"] + at["h"]), range(at["x"], at["x"] + at["w"])
        )
    )
    assert cells == list(itertools.product(range(cells[-1][0] + 1), range(24)))
