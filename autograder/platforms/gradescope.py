"""Runs in Gradescope's container: python -m autograder.platforms.gradescope ROOT"""

import json
import sys
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from autograder.files import write_whole
from autograder.model import Check, Exercise, Result
from autograder.platforms.bundle import Bundle
from autograder.report import text

MEMORY_MB = 256  # for student code; the default container has 768 in all


def public_view(exercise: Exercise) -> tuple[bool, str]:
    """Return whether the handout's checks pass, and the first failure among them."""
    failed = [c for c in exercise.checks if not (c.hidden or c.fresh) and c.status != "passed"]
    return not failed, text.failure(exercise, failed[0]) if failed else "Public checks pass."


def full_view(exercise: Exercise) -> str:
    def describe(check: Check) -> str:
        passed = f"{text.HEADERS['passed']}  {check.title}  {check.message}".strip()
        return passed if check.status == "passed" else text.failure(exercise, check)

    return "\n\n".join(map(describe, exercise.checks))


def results(result: Result) -> dict[str, Any]:
    """Return results.json. Points, and all that depends on the seed, wait for publication."""
    notes = "\n".join(text.remarks(replace(result, adjustments=[])))
    tests: list[dict[str, Any]] = []
    if result.status != "graded":
        tests.append({"name": text.total(result), "status": "failed", "output": notes})
    for exercise in (exercise for exercise in result.exercises if not exercise.threshold):
        passed, output = public_view(exercise)
        status = "passed" if passed else "failed"
        tests.append(
            {"name": f"{exercise.name}: public checks", "status": status, "output": output}
        )
    for exercise in result.exercises:
        points = {"score": exercise.score, "max_score": exercise.max_score}
        tests.append(
            {
                "name": exercise.name,
                "output": full_view(exercise),
                "visibility": "after_published",
                **(points if result.status == "graded" else {}),
            }
        )
    return {
        **({} if result.status == "held" else {"score": result.score or 0}),
        "output": notes,
        "output_format": "text",
        "test_output_format": "text",
        "stdout_visibility": "hidden",
        "tests": [{"visibility": "visible", **test} for test in tests],
    }


def main(root: Path) -> None:
    hidden = [root / "source", root / "results"]
    for folder in hidden:  # without Landlock, permissions are what keeps a sandbox out
        folder.chmod(0o700)
    result = Bundle.read(root / "source").grade(root / "submission", hidden, MEMORY_MB)
    write_whole(root / "results" / "results.json", json.dumps(results(result), allow_nan=False))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
