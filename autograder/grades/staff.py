"""Reads the staff's files in the output folder, and refuses what cannot be meant."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from autograder.errors import UserError
from autograder.grades.folder import STAFF_FILES
from autograder.grades.late import LatePolicy
from autograder.grades.marks import Choice, Decisions, Extension, Mark
from autograder.grades.record import Roll, digest
from autograder.grades.staff_file import StaffFile
from autograder.lms.identity import comparable
from autograder.lms.tables import Row, heading
from autograder.lms.values import parse_time
from autograder.model import RubricLine

Bound = TypeVar("Bound", Mark, Choice)


class Staff:
    """What the staff's files say, checked against a class.

    A row that names no submission is bound to the one that is current when the row is first
    seen. `bindings` remembers that, by the row's `binding_key`, so the file stays as written.

    Args:
        bindings: those stored so far.
        before: the class as staff last saw it, if `roll` has newer uploads.
    """

    def __init__(
        self, out: Path, roll: Roll, bindings: dict[str, str], before: Roll | None = None
    ) -> None:
        self._roll, self._stored = roll, bindings
        self._seen = roll.students | (before.students if before else {})
        self._points = roll.all_points
        self._items = {heading(name): name for name in self._points}
        self._carried = any(s.latest.carried and not s.removed for s in roll.students.values())
        self.bindings: dict[str, str] = {}
        self.unidentified: list[str] = []  # rows whose student a format 1 result cannot identify
        self.decisions: dict[str, Decisions] = defaultdict(Decisions)

        paths = staff_paths(out)
        self.late = LatePolicy(paths["late.toml"]) if paths["late.toml"].exists() else None
        self.rubric_file = StaffFile(
            paths["rubric.csv"], ("exercise", "text", "points", "by", "at"), ("text",)
        )
        self.mark_file = StaffFile(
            paths["overrides.csv"], Mark.__struct_fields__, ("score", "change", "rubric", "comment")
        )
        self.extension_file = StaffFile(
            paths["extensions.csv"], Extension.__struct_fields__, ("due", "days")
        )
        self.choice_file = StaffFile(paths["choices.csv"], Choice.__struct_fields__, ("file",))

        self.added_lines: dict[str, list[RubricLine]] = {item: [] for item in roll.hand_in.manual}
        self.lines = list(self._read_rubric())
        self.marks = list(self._read_marks())
        self.extensions = list(self._read_extensions())
        self.choices = list(self._read_choices())
        for _, mark in self.marks:
            self.decisions[mark.student].marks.append(mark)
        for _, extension in self.extensions:
            self.decisions[extension.student].extensions.append(extension)
        for _, choice in self.choices:
            self.decisions[choice.student].choices.append(choice)

    def rubric(self, item: str) -> list[RubricLine]:
        """Return a manual item's rubric: the assignment's lines, then those that staff added."""
        return self._roll.hand_in.manual[item].rubric + self.added_lines[item]

    def idle_extensions(self) -> list[str]:
        """Return a sentence on each extension that can have no effect."""
        file, timed = self.extension_file, [(row, e) for row, e in self.extensions if e.time]
        if not self.late:
            return (
                [f"{file.path.name} changes no score, as there is no late.toml."] if timed else []
            )
        return [
            f"{file.where(row)} has no effect: the class's own due date is later."
            for row, extension in timed
            if extension.due and self.late.is_before_due(extension.due)
        ]

    def checked(self, mark: Mark, where: str) -> Mark:
        """Return the mark with its exercise and rubric line spelt as the assignment does."""
        name = mark.exercise
        if name and name not in self._points:
            name = self._item(name, where)
        maximum = self._points[name] if name else self._roll.max_score
        if mark.score is not None and not 0 <= mark.score <= round(maximum, 6):
            raise UserError(f"{where}: the score {mark.score:g} is not from 0 to {maximum:g}.")
        if mark.change is not None and not abs(mark.change) <= round(maximum, 6):
            raise UserError(f"{where}: the change {mark.change:g} is more than {maximum:g} points.")
        if mark.score is not None and mark.change is not None:
            raise UserError(f"{where}: give a score or a change, not both.")
        rubric = mark.rubric
        if rubric:
            lines = self.rubric(name) if name in self.added_lines else []
            rubric = next((line.text for line in lines if same_text(line.text, rubric)), "")
            if not rubric:
                raise UserError(f"{where}: {name!r} has no rubric line {mark.rubric!r}.")
        return replace(mark, exercise=name, rubric=rubric)

    def _read_rubric(self) -> Iterator[tuple[Row, str, RubricLine]]:
        file = self.rubric_file
        for row in file.rows:
            where, cells = file.where(row), file.texts(row)
            item, text = self._item(cells["exercise"], where), cells["text"]
            if item not in self.added_lines:
                raise UserError(f"{where}: only a manual item has a rubric.")
            if (points := file.number(row, "points")) is None or not text:
                raise UserError(f"{where}: a rubric line needs its text and its points.")
            if any(same_text(line.text, text) for line in self.rubric(item)):
                raise UserError(f"{where}: {item} already has the line {text!r}.")
            self.added_lines[item].append(RubricLine(text, points))
            yield row, item, self.added_lines[item][-1]

    def _read_marks(self) -> Iterator[tuple[Row, Mark]]:
        file = self.mark_file
        scored: dict[object, str] = {}
        for row in file.rows:
            where, cells = file.where(row), file.texts(row)
            if cells["score"].startswith("+"):
                raise UserError(
                    f"{where}: {cells['score']} would set the score, not add to it. "
                    "Put it in a column headed 'change'."
                )
            for title, text in file.own_cells(row) if not file.has("exercise") else ():
                if heading(text) in self._items:  # the score would be taken for the total
                    raise UserError(f"{where}: is the column {title!r} meant to be 'exercise'?")
            cells |= {name: file.number(row, name) for name in ("score", "change", "line")}
            cells["line"] = cells["line"] and int(cells["line"])
            mark = Mark(**cells)
            if (mark.has_points or mark.comment) and (student := self._find(mark.student, where)):
                mark = self._bound(self.checked(replace(mark, student=student), where))
                if mark.score is not None:
                    _claim(scored, (student, mark.exercise, mark.submission), where)
                yield row, mark

    def _read_extensions(self) -> Iterator[tuple[Row, Extension]]:
        file = self.extension_file
        granted: dict[object, str] = {}
        for row in file.rows:
            where, cells = file.where(row), file.texts(row)
            cells["days"] = file.number(row, "days", unit=r"(?i)\s*days?\Z")
            cells["due"] = parse_time(cells["due"], where)
            extension = Extension(**cells)
            check_extension(extension, where)
            is_blank = not (extension.time or extension.comment)
            if not is_blank and (student := self._find(extension.student, where)):
                if extension.time:
                    _claim(granted, student, where)
                yield row, replace(extension, student=student)

    def _read_choices(self) -> Iterator[tuple[Row, Choice]]:
        file = self.choice_file
        chosen: dict[object, str] = {}
        for row in file.rows:
            where, choice = file.where(row), Choice(**file.texts(row))
            if choice.file and (student := self._find(choice.student, where)):
                choice = self._bound(replace(choice, student=student))
                _claim(chosen, (student, choice.submission), where)
                yield row, choice

    def _bound(self, decision: Bound) -> Bound:
        if decision.submission:
            return replace(decision, submission=decision.submission.lower())
        key = binding_key(decision)
        self.bindings[key] = self._stored.get(key) or self._seen[decision.student].latest.id
        return replace(decision, submission=self.bindings[key])

    def _item(self, text: str, where: str) -> str:
        if heading(text) not in (*self._items, "total"):
            known = ", ".join(self._points)
            raise UserError(f"{where}: there is no exercise {text!r}, only {known}.")
        return self._items.get(heading(text), "")

    def _find(self, text: str, where: str) -> str | None:
        """Return a student by id: as in the results, else in any letter case, else another id."""
        student = self._roll.students.get(text)
        if student and not student.removed:
            return text
        key = comparable(text.removeprefix("'"))  # as grades.csv guards a cell
        found = next((sorted(index[key]) for index in self._indexes if key in index), [])
        if len(found) == 1:
            return found[0]
        if not found and self._carried:
            self.unidentified.append(
                f"{where}: {text!r} is not an id in grades.csv, so the row counts as it did in "
                "rlgrade 0.1 until the class is graded again."
            )
            return None
        cause = f"could be {' or '.join(found)}" if found else "is not in the class"
        raise UserError(f"{where}: student {text!r} {cause}.")

    @cached_property
    def _indexes(self) -> list[dict[str, set[str]]]:
        """Students by their own ids, by their other ids, and then those who were removed."""
        own, other, removed = (defaultdict[str, set[str]](set) for _ in range(3))
        for name, student in self._roll.students.items():
            (removed if student.removed else own)[comparable(name)].add(name)
            for text in student.latest.entry.ids:
                (removed if student.removed else other)[comparable(text)].add(name)
        return [own, other, removed]


def staff_paths(out: Path) -> dict[str, Path]:
    """Return where each staff file is, in whatever letter case, or else would be."""
    found = {path.name.lower(): path for path in sorted(out.glob("*.*"))}
    return {name: found.get(name, out / name) for name in STAFF_FILES}


def binding_key(decision: Mark | Choice) -> str:
    """Return what identifies a row. Rewording the comment on a score does not make it new."""
    if isinstance(decision, Mark) and decision.has_points:
        decision = replace(decision, comment="")
    return digest(replace(decision, submission="", by="", at=""))[:20]


def check_extension(extension: Extension, where: str) -> None:
    if extension.due and extension.days is not None:
        raise UserError(f"{where}: give a due date or extra days, not both.")
    if not 0 <= (extension.days or 0) <= 1000:
        raise UserError(f"{where}: {extension.days:g} is not from 0 to 1000 days.")


def same_text(one: str, other: str) -> bool:
    """Whether two texts differ at most in letter case and spacing."""
    return one == other or one.casefold().split() == other.casefold().split()


def _claim(claimed: dict[object, str], subject: object, where: str) -> None:
    """Refuse a second row on the same subject."""
    if claimed.setdefault(subject, where) != where:
        raise UserError(f"{where} contradicts {claimed[subject]}. Keep only one.")
