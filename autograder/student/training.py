"""`make train`: the given trainer on a student's code, with their seed and settings."""

import ast
import re
from contextlib import closing
from typing import Any

from autograder.errors import UserError
from autograder.report.progress import console, progress_bar
from autograder.report.text import inert
from autograder.sandbox import wire
from autograder.sandbox.host import Stopped
from autograder.student.workspace import Workspace

_PATIENCE = 600  # seconds between two reports


def run_experiment(work: Workspace, seed: int, settings: str) -> bool:
    """Print what the assignment's `experiment` probe yields. Return whether it ran to its end."""
    changes = _parse(settings)
    request: object = wire.Run("experiment", {"config": changes, "rng": wire.Rng()}, seed)
    with work.judge() as judge, closing(judge.open(work.read())) as session:
        sandbox, done = session.sandbox(), 0
        with progress_bar("Training", 100) as advance:
            while True:
                try:
                    reply = sandbox.ask(request, _PATIENCE)
                except Stopped as stopped:
                    reply = wire.Raised("Your code", str(stopped), [])
                console.out(inert(sandbox.report()[0]), end="")
                sandbox.clear_log()
                if not isinstance(reply, wire.Value):
                    break
                percent = round(100 * reply.value.pop("done"))
                advance(percent - done)
                console.out(inert(_line(reply.value)))
                request, done = wire.Next(), percent
    if isinstance(reply, wire.Raised):
        _explain(reply)
    return isinstance(reply, wire.Finished)


def _parse(settings: str) -> dict[str, Any]:
    changes = {}
    for setting in re.sub(r"\s*=\s*", "=", settings).split():
        name, equals, value = setting.rstrip(",").partition("=")
        if not equals:
            raise UserError(f"write a setting as name=value, not {setting!r}")
        try:
            changes[name] = ast.literal_eval(value)
        except (ValueError, SyntaxError):
            changes[name] = value
    return changes


def _line(report: dict[str, Any]) -> str:
    parts = [
        f"\n{name}\n{value}\n" if "\n" in str(value) else f"{name} {_number(value)}"
        for name, value in report.items()
    ]
    return "   ".join(parts).replace("\n   ", "\n").strip("\n")


def _number(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) and abs(value) < 1e4 else str(value)


def _explain(raised: wire.Raised) -> None:
    if raised.kind == "Wrong":
        raise UserError(raised.text)
    for frame in raised.frames[-4:]:
        print(inert(f"{frame.file}:{frame.line}  in {frame.function}: {frame.text}"))
    unwritten = raised.kind == "Unwritten"
    print(
        "Training needs this, so write it first."
        if unwritten
        else inert(f"{raised.kind}: {raised.text}")
    )
