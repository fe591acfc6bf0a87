"""What the dashboards share: variables, links and the grid."""

import itertools
from collections.abc import Mapping, Sequence

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.models import dashboard as model
from panels import DATASOURCE, Panel
from promql import marked, series

_GRID_COLUMNS = 24
_TAGS = ["yolo"]

# Lines of panels under a heading. The panels of a line share its width equally.
Sections = Mapping[str, Sequence[Sequence[Panel]]]


def page(
    name: str, about: str, variables: Sequence[dashboard.QueryVariable], sections: Sections
) -> dashboard.Dashboard:
    """A dashboard with these variables after those that choose the servers."""
    siblings = dashboard.DashboardLink("YOLO").type(model.DashboardLinkType.DASHBOARDS).tags(_TAGS)
    board = (
        dashboard.Dashboard(f"YOLO {name}")
        .uid(f"yolo-{name}")
        .description(about)
        .tags(_TAGS)
        .readonly()
        .time("now-1h", "now")
        .refresh("30s")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .link(siblings.include_vars(True).keep_time(True))
        .with_variable(
            dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus")
        )
        .with_variable(_variable("job", "label_values(yolo_build_info, job)"))
        .with_variable(
            _variable("instance", 'label_values(yolo_build_info{job=~"$job"}, instance)')
        )
    )
    for variable in variables:
        board.with_variable(variable)
    ids = itertools.count(1)
    for heading, lines in sections.items():
        board.with_row(dashboard.Row(heading).id(next(ids)))
        for line in lines:
            for panel in line:
                board.with_panel(panel.id(next(ids)).span(_GRID_COLUMNS // len(line)))
    return board


def label_variable(label: str, metric: str) -> dashboard.QueryVariable:
    return _variable(label, f"label_values({series(metric)}, {label})")


def device_variable() -> dashboard.QueryVariable:
    """Its list says which cards are simulated."""
    seen = f"group by (device, simulated) (last_over_time({series('yolo_device_info')}[$__range]))"
    query = f'query_result(label_join({marked(seen)}, "text", "", "device", "mark"))'
    return _variable("device", query).regex('/device="(?<value>[^"]+)".*text="(?<text>[^"]+)"/')


def _variable(name: str, query: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(name)
        .label(name.capitalize())
        .datasource(DATASOURCE)
        .query(query)
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
        .multi(True)
        .include_all(True)
        # Unlike a list of the values, this stays short, and matches an empty label too.
        .all_value(".*")
        .current(model.VariableOption(text="All", value="$__all"))
    )
