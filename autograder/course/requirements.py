"""The packages that an assignment needs, at the tested versions."""

import re

from autograder.course.folder import BUILT_IN, read
from autograder.judge.assignment import Assignment

_JUDGE = """charset-normalizer gymnasium jinja2 msgspec numpy psutil pygal pytest pytest-timeout
    rich typer watchfiles"""


def torch_pin(assignment: Assignment) -> str:
    """Return the requirement for torch, or nothing if the assignment does without."""
    sources = "\n".join([assignment.skeleton, *assignment.checks.values()])
    return pins("torch")[0] if re.search(r"(?m)^\s*(import|from) torch\b", sources) else ""


def requirements(assignment: Assignment, *extra: str) -> str:
    lines = [*pins(*_JUDGE.split(), *extra), torch_pin(assignment)]
    return "".join(f"{line}\n" for line in sorted(lines) if line)


def pins(*names: str) -> list[str]:
    known = {
        line.partition("==")[0]: line for line in read(BUILT_IN / "constraints.txt").split("\n")
    }
    return [known[name] for name in names]
