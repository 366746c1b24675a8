"""Line and bar charts, as inline SVG that the page's style sheet dresses.

Only our own numbers go into pygal. Titles and legends are HTML, where they wrap and are escaped.
"""

import math
import re
from collections.abc import Sequence
from typing import Any, TypeGuard, TypeVar

import pygal
from msgspec import Struct
from pygal.etree import etree

from autograder.model import Curves

T = TypeVar("T")

MAX_POINTS = 300  # per line: about one to a pixel

# The width of a phone's screen, so that labels never shrink below their font size.
_LOOK = {
    "width": 330,
    "height": 190,
    "margin": 6,
    "spacing": 8,
    "show_legend": False,
    "truncate_label": -1,
    "css": (),
    "js": (),
    "style": pygal.style.Style(label_font_size=12, value_font_size=12),
}


class Chart(Struct):
    """A drawn `Curves`."""

    svg: str  # empty if there is nothing to draw
    legend: list[tuple[str, str]]  # each line's name and last value
    threshold: str


class _BareXY(pygal.XY):  # type: ignore[misc]
    """Saves a sixth of the time, by not building the styles and scripts that `_inline` drops."""

    def _draw(self) -> None:
        super()._draw()
        self.svg.pre_render = lambda: None


class _Axis:
    """Round ticks for some values, and a map to [0, 1] that spares pygal their size."""

    def __init__(self, values: Sequence[float], *, snap: bool) -> None:
        low, high = min(values), max(values)
        size = max(abs(low), abs(high))
        if high - low <= max(size * 1e-4, 1e-300):
            pad = size / 10 if size > 1e-290 else 1
            low, high = low - pad, high + pad
        unit = 10.0 ** math.floor(math.log10((high - low) / 5))
        step = next(unit * n for n in (1, 2, 5, 10, 20) if (high - low) / (unit * n) <= 5)
        first, last = low / step, high / step
        if snap:
            first, last = math.floor(first), math.ceil(last)
        self.low, self.high = first * step, last * step
        self.ticks = [n * step for n in range(math.ceil(first), math.floor(last) + 1)]

    def place(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)

    def labels(self, ticks: Sequence[float]) -> list[dict[str, Any]]:
        return [{"value": self.place(tick), "label": number(tick, 6)} for tick in ticks]


def drawable(value: float | None) -> TypeGuard[float]:
    """Tell whether a value is a number that arithmetic will not overflow on."""
    return value is not None and abs(value) <= 1e300


def number(value: float, digits: int = 4) -> str:
    """Format a number briefly: 0.25, 475, 12k, 3e-5."""
    if 1e4 <= abs(value) < 1e6:
        return f"{number(value / 1e3, digits)}k"
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{value + 0:.{digits}g}")


def thin(items: Sequence[T], limit: int) -> Sequence[T]:
    """Return at most `limit` evenly spaced items, the first and last among them."""
    if len(items) <= limit:
        return items
    return [items[n * (len(items) - 1) // (limit - 1)] for n in range(limit)]


def lines(curves: Curves) -> Chart:
    """Draw curves. A value that is not finite leaves a gap, as None does."""
    series = {
        name: [
            (x, y if drawable(y) else None)
            for x, y in thin(list(zip(curves.x, values, strict=False)), MAX_POINTS)
            if drawable(x)
        ]
        for name, values in curves.series.items()
    }
    heights = [y for line in series.values() for _, y in line if y is not None]
    if not heights:
        return Chart("", [], "")

    goal = [curves.threshold] if drawable(curves.threshold) else []
    across = _Axis([x for line in series.values() for x, _ in line], snap=False)
    up = _Axis(heights + goal, snap=True)
    # The threshold is the one major guide, and displaces any tick whose label it would touch.
    ticks = [t for t in up.ticks if all(abs(up.place(t) - up.place(g)) > 0.09 for g in goal)]
    chart = _BareXY(
        **_LOOK,
        margin_right=18,
        range=(0, 1),
        xrange=(0, 1),
        x_labels=across.labels(across.ticks),
        y_labels=up.labels(ticks + goal),
        y_labels_major=[up.place(goal[0]) if goal else -1],
        allow_interruptions=True,
    )
    for line in series.values():
        placed = [(across.place(x), None if y is None else up.place(y)) for x, y in line]
        chart.add("", placed, show_dots=_has_lone_point([y for _, y in line]))
    legend = [
        (name, next((number(y) for y in reversed(values[: len(curves.x)]) if y is not None), ""))
        for name, values in curves.series.items()
    ]
    return Chart(_inline(chart), legend, number(goal[0], 6) if goal else "")


def bars(labels: Sequence[str], counts: Sequence[int]) -> str:
    """Draw counts as bars, each with its number on top."""
    chart = pygal.Bar(
        **_LOOK,
        x_labels=labels,
        show_y_labels=False,
        print_values=True,
        print_values_position="top",
        print_zeroes=False,
        rounded_bars=2,
    )
    return _inline(chart.add("", counts))


def _has_lone_point(values: list[float | None]) -> bool:
    """Tell whether some point has no neighbour, and so would not show as part of a line."""
    padded = [None, *values, None]
    return any(
        value is not None and before is None and after is None
        for before, value, after in zip(padded, values, padded[2:], strict=False)
    )


def _inline(chart: Any) -> str:
    """Return a chart's drawing alone, without pygal's scripts, styles, ids, date and tooltips."""
    drawing = chart.render_tree().find("g")
    for parent in reversed(list(drawing.iter())):
        for child in list(parent):
            empty = child.tag == "g" and not len(child)
            unused = child.get("class") in ("background", "tooltip")
            if empty or unused or child.tag in ("title", "desc"):
                parent.remove(child)
    markup = re.sub(
        r'="[^"]*\.\d\d[^"]*"',
        lambda attribute: re.sub(r"(\.\d)\d+(?![\de])", r"\1", attribute[0]),
        etree.tostring(drawing, encoding="unicode"),
    )
    return f'<svg class="chart" viewBox="0 0 {_LOOK["width"]} {_LOOK["height"]}">{markup}</svg>'
