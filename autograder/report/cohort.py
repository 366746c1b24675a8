"""Statistics of a class. Held and missing grades count in none of them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median

from msgspec import Struct

from autograder.model import Status
from autograder.report.summary import Mistake, Row


class PassRate(Struct):
    """How a class did on one exercise."""

    exercise: str
    passed: int
    total: int
    others: list[tuple[Status, int]]  # commonest first


class Cohort:
    """A class's rows, split by whether they have a score."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.graded = [row for row in rows if row.score is not None]
        self.ungraded = [row for row in rows if row.score is None]
        scores = [row.score for row in rows if row.score is not None]
        self.mean = sum(scores) / len(scores) if scores else 0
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

    def mistakes(self) -> list[tuple[Mistake, list[Row]]]:
        """Return each known mistake and who made it, commonest first."""
        found: dict[tuple[str, str], tuple[Mistake, list[Row]]] = {}
        for row in self.graded:
            for mistake in row.mistakes:
                found.setdefault((mistake.exercise, mistake.name), (mistake, []))[1].append(row)
        return sorted(found.values(), key=lambda pair: (-len(pair[1]), pair[0].name))

    def _percentages(self) -> list[float]:
        return [
            min(100, max(0, round(100 * row.score / row.max_score, 6)))
            for row in self.graded
            if row.score is not None and row.max_score
        ]
