"""Draws the networks' speed ratios as an SVG, in colours that suit light and dark pages."""

import math
from xml.sax.saxutils import escape

from networks import AVX2_TARGET

WIDTH, LEFT, RIGHT, TOP = 720, 150, 530, 62
ROW_HEIGHT, BAR_HEIGHT = 30, 11
INK, TARGET_COLOUR = "#787f87", "#d9480f"
THREAD_COLOURS = {1: "#2f81d8", 2: "#2a9d78"}


def _text(x, y, words, anchor="start", size=12):
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-size="{size}"'
    return f"<text {place}>{escape(words)}</text>"


def _box(x, y, width, height, colour):
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def _legend(y):
    for index, (threads, colour) in enumerate(THREAD_COLOURS.items()):
        yield _box(LEFT + 100 * index, y - 10, BAR_HEIGHT, BAR_HEIGHT, colour)
        yield _text(LEFT + 100 * index + 16, y, f"{threads} thread{'s' * (threads > 1)}")
    yield _box(LEFT + 205, y - 12, 2, 15, TARGET_COLOUR)
    yield _text(LEFT + 213, y, "target")
    yield _text(RIGHT + 20, y, "Ratio")
    yield _text(RIGHT + 58, y, "Peer")


def draw(results, processor_name):
    """`results` is a list of network_speed.Result. Those for the AVX2 target are left out."""
    rows = {}
    for result in results:
        if result.target != AVX2_TARGET:
            rows.setdefault(f"{result.network}, {result.target.precision}", []).append(result)
    ends = (max(r.ratio.median, r.target.ratio or 1) for pair in rows.values() for r in pair)
    halves = math.floor(2 * max(ends)) + 1
    scale = 2 * (RIGHT - LEFT) / halves
    bottom = TOP + ROW_HEIGHT * len(rows)

    title = f"Times as fast as the peer, network only: {processor_name}, {results[0].isa}"
    parts = [f"<title>{escape(title)}</title>", _text(8, 20, title, size=14), *_legend(46)]
    for half in range(halves + 1):
        x = LEFT + scale * half / 2
        parts.append(_box(x, TOP - 4, 1 if half == 2 else 0.3, bottom - TOP + 4, INK))
        parts.append(_text(x, bottom + 16, f"{half / 2:g}", "middle"))
    for index, (name, pair) in enumerate(rows.items()):
        top, target = TOP + ROW_HEIGHT * index, pair[0].target
        parts.append(_text(LEFT - 8, top + 16, name, "end"))
        for result in pair:
            y, ratio = top + (BAR_HEIGHT + 1) * (result.threads - 1), result.ratio.median
            parts.append(_box(LEFT, y, scale * ratio, BAR_HEIGHT, THREAD_COLOURS[result.threads]))
            parts.append(_text(RIGHT + 20, y + 10, f"{ratio:.2f}", size=11))
            parts.append(_text(RIGHT + 58, y + 10, result.peer, size=11))
        if target.ratio:
            parts.append(_box(LEFT + scale * target.ratio - 1, top - 2, 2, 27, TARGET_COLOUR))

    size = f'width="{WIDTH}" height="{bottom + 26}" viewBox="0 0 {WIDTH} {bottom + 26}"'
    root = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" fill="{INK}">'
    return "\n".join([root, *parts, "</svg>\n"])
