"""The kinds of panel that the dashboards use. Units are Grafana's ids, such as `s` and `watt`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from grafana_foundation_sdk.builders import common as options
from grafana_foundation_sdk.builders import dashboard, prometheus, stat, statetimeline, timeseries
from grafana_foundation_sdk.builders import table as tables
from grafana_foundation_sdk.models import common
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat
from promql import marked

DATASOURCE = model.DataSourceRef(type_val="prometheus", uid="${datasource}")

Panel = stat.Panel | timeseries.Panel | statetimeline.Panel | tables.Panel
_Kind = TypeVar("_Kind", stat.Panel, timeseries.Panel, statetimeline.Panel, tables.Panel)

# Each colour holds from its value upwards.
Steps = Sequence[tuple[float, str]]


class Column(NamedTuple):
    title: str
    unit: str
    expr: str


def figure(
    title: str,
    about: str,
    unit: str,
    expr: str,
    *,
    legend: str = "",
    color: str = "text",
    steps: Steps = (),
) -> stat.Panel:
    """The present value. With a legend there may be several, each under its name."""
    text = common.BigValueTextMode
    return (
        _panel(stat.Panel(), title, about, [_query(expr, legend).instant()])
        .height(4)
        .unit(unit)
        .thresholds(_thresholds(color, steps))
        .color_mode(common.BigValueColorMode.VALUE)
        .graph_mode(common.BigValueGraphMode.NONE)
        .text_mode(text.VALUE_AND_NAME if legend else text.VALUE)
        .reduce_options(options.ReduceDataOptions().calcs(["lastNotNull"]))
    )


def graph(
    title: str,
    about: str,
    unit: str,
    lines: Mapping[str, str],
    *,
    stacked: bool = False,
    limits: Steps = (),
) -> timeseries.Panel:
    """`lines` has a query for each legend. `limits` are drawn as dashed lines."""
    legend = (
        options.VizLegendOptions()
        .show_legend(True)
        .display_mode(common.LegendDisplayMode.TABLE)
        .placement(common.LegendPlacement.BOTTOM)
        .calcs(["mean", "max", "lastNotNull"])
    )
    tooltip = options.VizTooltipOptions().mode(common.TooltipDisplayMode.MULTI)
    queries = [_query(expr, name).range() for name, expr in lines.items()]
    panel = (
        _panel(timeseries.Panel(), title, about, queries)
        .unit(unit)
        .min(0)
        .fill_opacity(40 if stacked else 0)
        .show_points(common.VisibilityMode.NEVER)
        .legend(legend)
        .tooltip(tooltip.sort(common.SortOrder.DESCENDING))
    )
    if stacked:
        panel.stacking(options.StackingConfig().mode(common.StackingMode.NORMAL))
    if limits:
        style = options.GraphThresholdsStyleConfig().mode(common.GraphThresholdsStyleMode.DASHED)
        panel.thresholds(_thresholds("transparent", limits)).thresholds_style(style)
    return panel


def timeline(
    title: str, about: str, legend: str, expr: str, colors: Mapping[str, str]
) -> statetimeline.Panel:
    """A band for each series, whose values count the states in `colors` from 1."""
    states = {
        str(number): model.ValueMappingResult(text=state, color=color, index=number)
        for number, (state, color) in enumerate(colors.items(), 1)
    }
    return (
        _panel(statetimeline.Panel(), title, about, [_query(expr, legend).range()])
        .mappings([model.ValueMap(states)])
        # Under the default scheme, thresholds would take the place of the mappings.
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color("text"))
        .fill_opacity(80)
        .merge_values(True)
        .show_value(common.VisibilityMode.AUTO)
        .per_page(20)
        .legend(options.VizLegendOptions().show_legend(False))
    )


def table(title: str, about: str, labels: str, columns: Sequence[Column]) -> tables.Panel:
    """A row for each value of `labels`, which every query must group by. Largest first."""
    queries = [_query(it.expr).instant().format(PromQueryFormat.TABLE) for it in columns]
    # Grafana tells the values apart by query only if there are several.
    fields = [f"Value #{_ref_id(i)}" for i in range(len(columns))] if columns[1:] else ["Value"]
    names = {label: label.capitalize() for label in labels.split(", ")}
    names |= {field: column.title for field, column in zip(fields, columns, strict=True)}
    layout = {
        "excludeByName": {"Time": True},
        "indexByName": {field: index for index, field in enumerate(names)},
        "renameByName": names,
    }
    panel = (
        _panel(tables.Panel(), title, about, queries)
        .filterable(True)
        .sort_by([options.TableSortByFieldState().display_name(columns[0].title).desc(True)])
        .with_transformation(model.DataTransformerConfig("merge", options={}))
        .with_transformation(model.DataTransformerConfig("organize", options=layout))
    )
    for column in columns:
        panel.override_by_name(column.title, [model.DynamicConfigValue("unit", column.unit)])
    return panel


def _panel(panel: _Kind, title: str, about: str, queries: list[prometheus.Dataquery]) -> _Kind:
    for index, query in enumerate(queries):
        panel.with_target(query.ref_id(_ref_id(index)))
    return panel.title(title).description(about).datasource(DATASOURCE).height(9)


def _query(expr: str, legend: str = "") -> prometheus.Dataquery:
    query = prometheus.Dataquery().datasource(DATASOURCE)
    query.expr(marked(expr) if "{{mark}}" in legend else expr)
    return query.legend_format(legend) if legend else query


def _ref_id(index: int) -> str:
    return chr(ord("A") + index)


def _thresholds(lowest: str, steps: Steps) -> dashboard.ThresholdsConfig:
    levels = [model.Threshold(None, lowest), *(model.Threshold(*step) for step in steps)]
    return dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(levels)
