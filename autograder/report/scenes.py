"""The geometry of gridworld maps and CartPole replays, for the templates to draw."""

import math

from msgspec import Struct

from autograder.model import GridMap, Replay
from autograder.report.charts import drawable, number, thin

CELL = 40  # a grid cell's side, in SVG units
SHADES = 8  # the heat classes in the style sheet
METRE = 60  # SVG units
MAX_FRAMES = 500

_KINDS = {"S": "start", "G": "goal", "H": "hole", "#": "wall"}
_TURNS = {">": 0, "v": 90, "<": 180, "^": 270}


class Cell(Struct):
    """One square of a map."""

    x: int
    y: int
    kind: str  # start, goal, hole, wall or floor
    value: str
    shade: int | None
    turn: int | None  # the arrow's, in degrees clockwise from rightwards


class Route(Struct):
    """A path through the centres of cells."""

    name: str
    points: list[tuple[int, int]]
    steps: int


class Grid(Struct):
    """A laid-out `GridMap`."""

    width: int
    height: int
    cells: list[Cell]
    routes: list[Route]
    extremes: list[str]  # the lowest and highest value, if there are any


class Motion(Struct):
    """A `Replay` as CSS easing points."""

    shifts: str  # SVG units
    turns: str  # degrees
    seconds: float


def grid(figure: GridMap) -> Grid:
    """Lay out a map. Whatever points outside it is left out."""
    columns = max(map(len, figure.rows), default=0)
    symbols = "".join(row.ljust(columns, "#") for row in figure.rows)
    values = {
        index: value
        for index, (symbol, value) in enumerate(zip(symbols, figure.values, strict=False))
        if drawable(value) and symbol not in "GH#"
    }
    low, high = min(values.values(), default=0), max(values.values(), default=0)

    def corner(index: int) -> tuple[int, int]:
        return index % columns * CELL, index // columns * CELL

    def cell(index: int, symbol: str) -> Cell:
        kind = _KINDS.get(symbol, "floor")
        turn = None if symbol in "GH#" else _TURNS.get(figure.arrows[index : index + 1])
        if index not in values:
            return Cell(*corner(index), kind, "", None, turn)
        share = (values[index] - low) / (high - low) if high > low else 0.5
        return Cell(*corner(index), kind, _short(values[index]), round(share * (SHADES - 1)), turn)

    routes = []
    for order, (name, visited) in enumerate(figure.routes.items()):
        centre = CELL // 2 + (-2, 2, 6)[order % 3]  # side by side where routes share a cell
        corners = [corner(index) for index in visited if 0 <= index < len(symbols)]
        points = [(x + centre, y + centre) for x, y in corners]
        routes.append(Route(name, points, max(len(visited) - 1, 0)))
    return Grid(
        columns * CELL,
        len(figure.rows) * CELL,
        [cell(index, symbol) for index, symbol in enumerate(symbols)],
        routes,
        [_short(low), _short(high)] if values else [],
    )


def motion(figure: Replay) -> Motion | None:
    """Turn an episode into an animation, or None if it has no frame to show."""
    frames = [
        (max(-2.6, min(2.6, position)), max(-math.pi, min(math.pi, angle)))
        for position, angle in zip(figure.positions, figure.angles, strict=False)
        if drawable(position) and drawable(angle)
    ]
    if not frames:
        return None
    gap = figure.seconds if 0 < figure.seconds < 3600 else 0.02
    kept = [*thin(frames, MAX_FRAMES), frames[-1]]  # an easing needs two points
    return Motion(
        ",".join(f"{position * METRE:.1f}" for position, _ in kept),
        ",".join(f"{math.degrees(angle):.1f}" for _, angle in kept),
        round(len(frames) * gap, 3),
    )


def _short(value: float) -> str:
    """Format a value to fit in a cell."""
    size = abs(value)
    if size >= 1e4:
        return f"{value / 1e3:.0f}k" if size < 1e6 else number(value, 1)
    return f"{value:z.{2 if size < 0.995 else 1 if size < 9.95 else 0}f}"
