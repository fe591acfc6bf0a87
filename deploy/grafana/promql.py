"""Pieces of PromQL. Every selector keeps to the servers that the dashboard's variables choose."""

MODEL = 'model=~"$model"'
DEVICE = 'device=~"$device"'
CARDS = 'device!="cpu"'
WORKING = 'state=~"serving|throttled"'

# Windows of time. The second is the same at every step of a graph.
RECENT = "[$__rate_interval]"
WHOLE_RANGE = "[$__range] @ end()"

# The labels that tell one device from another, and a legend for them.
BY_DEVICE = "instance, device, simulated"
DEVICE_LEGEND = "{{instance}} {{device}}{{mark}}"


def series(metric: str, *matchers: str) -> str:
    return metric + "{" + ", ".join(['job=~"$job"', 'instance=~"$instance"', *matchers]) + "}"


def rate(metric: str, *matchers: str, window: str = RECENT) -> str:
    return f"rate({series(metric, *matchers)}{window})"


def total(expr: str, by: str = "") -> str:
    return f"sum by ({by}) ({expr})" if by else f"sum({expr})"


def ratio(part: str, whole: str, by: str = "") -> str:
    """Leaves a gap where the whole is 0."""
    return f"{total(part, by)} / ({total(whole, by)} > 0)"


def quantile(share: float, histogram: str, *matchers: str, by: str = "") -> str:
    buckets = total(rate(f"{histogram}_bucket", *matchers), f"le, {by}" if by else "le")
    return f"histogram_quantile({share}, {buckets})"


def mean(histogram: str, *matchers: str, by: str) -> str:
    return ratio(rate(f"{histogram}_sum", *matchers), rate(f"{histogram}_count", *matchers), by)


def marked(expr: str) -> str:
    """Gives the series of simulated cards a label `mark`, for legends."""
    return f'label_replace({expr}, "mark", " (simulated)", "simulated", "true")'
