"""Classes of distinct submissions, made from an assignment's bank."""

import random
from pathlib import Path

from autograder.course.bank import Variant
from autograder.course.folder import Unit
from autograder.course.source import Source
from autograder.files import write_whole

_BROKEN = ["while True:\n    pass", "return (", "import os\nos._exit(1)"]


def right(unit: Unit, rng: random.Random) -> str:
    """Return an answer that takes each exercise from the reference or from an alternative."""
    changes = {}
    for name in unit.reference.exercises:
        options = [v for v in unit.bank.alternatives if v.exercise == name]
        if choice := rng.choice([None, *options]):
            changes[unit.reference.span(name)] = _edit(unit.reference, choice)
    return unit.reference.spliced(changes)


def _edit(reference: Source, variant: Variant) -> str:
    """Return the lines that a variant has in place of its exercise."""
    span, lines = reference.span(variant.exercise), variant.source.split("\n")
    return "\n".join(lines[span.start : len(lines) - (len(reference.lines) - span.stop)])


def write_alternatives(unit: Unit, folder: Path) -> int:
    """Write the reference and each alternative, and return how many that is."""
    sources = [unit.reference.text, *(variant.source for variant in unit.bank.alternatives)]
    for number, source in enumerate(sources):
        write_whole(folder / f"s{number:04}" / f"{unit.name}.py", source)
    return len(sources)


def write_class(unit: Unit, folder: Path, size: int, *, mixed: bool = False) -> Path:
    """Write right answers or, if `mixed`, 70% right, 25% wrong and 5% broken or looping."""
    rng = random.Random(size)
    for number in range(size):
        if not mixed or number % 20 < 14:
            source = right(unit, rng)
        elif number % 20 < 19:
            source = rng.choice(unit.bank.mistakes).source
        else:
            body = _BROKEN[number // 20 % len(_BROKEN)]
            source = unit.reference.filled({rng.choice(unit.reference.blocks): body})
        write_whole(folder / f"s{number:04}" / f"{unit.name}.py", f"{source}\n# {number}\n")
    return folder
