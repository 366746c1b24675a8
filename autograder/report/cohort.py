"""Statistics of a class. Held and missing grades count in none of them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median

from msgspec import Struct

from autograder.model import Status
from autograder.report.summary import Row


class PassRate(Struct):
    """How a class did on one exercise."""

    exercise: str
    passed: int
    total: int
    others: list[tuple[Status, int]]  # commonest first


class CommonMistake(Struct):
    """A known mistake, and who made it."""

    name: str
    hints: dict[str, str] = {}  # by exercise
    makers: set[str] = set()


class Cohort:
    """A class's rows, split by whether they have a score."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.graded = [row for row in rows if row.score is not None]
        self.ungraded = [row for row in rows if row.score is None]
        scores = [row.score for row in rows if row.score is not None]
        self.mean = round(sum(scores) / len(scores), 1) if scores else 0
        self.median = median(scores) if scores else 0
        self.full_marks = sum(score >= 100 for score in self._percentages())

    def distribution(self) -> list[int]:
        """Count the scores in each tenth of the scale, then those with full marks."""
        bands = Counter(int(percentage // 10) for percentage in self._percentages())
        return [bands[band] for band in range(11)]

    def pass_rates(self) -> list[PassRate]:
        """Return the outcomes of each exercise, in the assignment's order."""
        outcomes: dict[str, Counter[Status]] = defaultdict(Counter)
        for row in self.graded:
            for exercise, status in row.exercises.items():
                outcomes[exercise][status] += 1
        return [
            PassRate(
                exercise,
                seen["passed"],
                seen.total(),
                [(status, n) for status, n in seen.most_common() if status != "passed"],
            )
            for exercise, seen in outcomes.items()
        ]

    def mistakes(self) -> list[CommonMistake]:
        """Return the known mistakes, commonest first. Each counts a student once."""
        found: dict[str, CommonMistake] = {}
        for row in self.graded:
            for mistake in row.mistakes:
                common = found.setdefault(mistake.name, CommonMistake(mistake.name))
                common.hints.setdefault(mistake.exercise, mistake.hint)
                common.makers.add(row.student)
        return sorted(found.values(), key=lambda common: (-len(common.makers), common.name))

    def _percentages(self) -> list[float]:
        return [
            min(100, max(0, round(100 * row.score / row.max_score, 6)))
            for row in self.graded
            if row.score is not None and row.max_score
        ]
