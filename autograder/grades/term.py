"""`rlgrade term`: one gradebook over several output folders."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from statistics import fmean
from typing import Annotated

from msgspec import Meta, Struct

from autograder.errors import UserError
from autograder.files import write_whole
from autograder.grades.book import Book
from autograder.grades.publish import Publisher, csv_text
from autograder.grades.record import file_digest
from autograder.grades.settings import read_settings
from autograder.lms.identity import comparable
from autograder.report.summary import Row
from autograder.report.term_page import Part, Term, TermRow, term_page

TABLE, PAGE = "term.csv", "term.html"
_COLUMNS = ["student", "name", "total_percent", "status"]
_TITLE = b"<title>Term report</title>"
_TEMPORARY_IDS = ("moodle:", "gradescope:", "canvas:anon_")  # they change with each assignment


class Rules(Struct, forbid_unknown_fields=True):
    """The keys of term.toml."""

    weights: dict[str, Annotated[float, Meta(gt=0, le=10**6)]] = {}  # by assignment; else equal
    drop_lowest: Annotated[int, Meta(ge=0)] = 0
    never_drop: list[str] = []
    slip_days: Annotated[int, Meta(ge=0, le=1000)] = 0


class _Grades:
    """The final grades in one output folder."""

    def __init__(self, out: Path) -> None:
        self.book = Book(out)
        with self.book.current():
            self.rows = {row.student: row for row in Publisher(self.book).cohort().rows}
        self.name = self.book.roll.hand_in.name
        # Who handed work in and is no longer listed: the last download may have been partial.
        self._gone = {
            comparable(text)
            for name, student in self.book.roll.students.items()
            if student.removed and student.ever_uploaded
            for text in _ids(name, student.latest.entry.ids)
        }

    def part(self, person: dict[str, Row], slip_days: int) -> Part:
        """Return a student's part of the term, spending the fewest slip days that help most."""
        row, most = person.get(self.name), self.book.roll.max_score
        ids = (text for own in person.values() for text in _ids(own.student, own.ids))
        if not row and self._gone.intersection(map(comparable, ids)):
            return Part(score=None, max_score=most, note="not in the latest download")
        if not row or (row.status == "missing" and not row.uploaded):
            return Part(score=0, max_score=most, note="no upload")
        part = Part(score=row.score, max_score=most, student=row.student)
        if row.score is None or row.withheld not in ("", "not regraded"):
            part.score, part.note = None, row.withheld or row.status
        elif row.penalty and slip_days:
            late = self.book.lateness(row.student)[0]
            if not (late and late.days) or row.withheld:
                part.note = "late by an unknown time, so no slip day is spent"
                return part
            for days in range(1, min(late.days, slip_days) + 1):
                score = self.book.result(row.student, days).score
                if (score or 0) > (part.score or 0):
                    part.score, part.slip_days = score, days
        return part


def read_rules(path: Path | None) -> Rules:
    return read_settings(path, Rules) if path else Rules()


def make_term(folders: Sequence[Path], rules: Rules) -> Term:
    """Work out everyone's term grade. Slip days are spent in the order of the folders."""
    assignments = [_Grades(folder) for folder in folders]
    names = [grades.name for grades in assignments]
    _check(rules, names)
    total = sum(rules.weights.get(name, 1) for name in names)
    weights = {name: 100 * rules.weights.get(name, 1) / total for name in names}
    rows = []
    for person in _people(assignments):
        parts, left = {}, rules.slip_days
        for grades in assignments:
            parts[grades.name] = grades.part(person, left)
            left -= parts[grades.name].slip_days
        rows.append(_row([*person.values()], parts, weights, rules))
    folder_of = dict(zip(names, folders, strict=True))
    return Term(weights, folder_of, rules.slip_days, sorted(rows, key=lambda row: row.student))


def write_term(term: Term, out: Path) -> Path | None:
    """Write term.csv and term.html. Files of those names that are not ours are refused.

    A term.csv that was edited is kept under another name, which is returned.
    """
    for name, signature in ((TABLE, ",".join(_COLUMNS).encode()), (PAGE, _TITLE)):
        if (out / name).exists() and signature not in (out / name).read_bytes():
            raise UserError(f"{out / name} was not written by rlgrade; choose another --out")
    header = [*_COLUMNS, *term.weights, "dropped", "slip_days_used", "notes", "other_ids"]
    lines = (
        [
            *(row.student, row.name, row.total, "incomplete" if row.total is None else "graded"),
            *(part.score for part in row.parts.values()),
            " ".join(name for name, part in row.parts.items() if part.dropped),
            *(row.slip_days, row.notes, " ".join(row.ids)),
        ]
        for row in term.rows
    )
    kept = _keep_edits(out)
    write_whole(out / TABLE, csv_text(header, lines))
    write_whole(out / PAGE, f"{term_page(term, out)}<!-- {file_digest(out / TABLE)} -->\n")
    return kept


def _keep_edits(out: Path) -> Path | None:
    """Move the table aside, unless the page's last line has its digest."""
    found = file_digest(out / TABLE)
    if not found or ((out / PAGE).exists() and found.encode() in (out / PAGE).read_bytes()):
        return None
    return (out / TABLE).replace(out / f"term-edited-{found[:8]}.csv")


def _check(rules: Rules, names: list[str]) -> None:
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"two of the folders hold grades for {twice[0]}; give only one")
    if rules.weights and (unweighted := [name for name in names if name not in rules.weights]):
        raise UserError(f"the weights lack {unweighted[0]}; give one for every assignment")
    if unknown := [name for name in rules.never_drop if name not in (*names, *rules.weights)]:
        raise UserError(f"never_drop names {unknown[0]!r}, which is none of {', '.join(names)}")
    if rules.drop_lowest >= len(names) or rules.drop_lowest > len({*names} - {*rules.never_drop}):
        raise UserError(f"drop_lowest = {rules.drop_lowest} needs more assignments than these")


def _row(
    own: list[Row], parts: dict[str, Part], weights: dict[str, float], rules: Rules
) -> TermRow:
    student, *others = dict.fromkeys(text for row in own for text in _ids(row.student, row.ids))
    name = max((row.name for row in own), key=len)
    row = TermRow(student=student, name=name, ids=others, parts=parts)
    if all(part.score is not None for part in parts.values()):
        total, dropped = best_drop({n: part.percent for n, part in parts.items()}, weights, rules)
        row.total = round(total, 2)
        for assignment in dropped:
            parts[assignment].dropped = True
    return row


def best_drop(
    percents: dict[str, float], weights: dict[str, float], rules: Rules
) -> tuple[float, list[str]]:
    """Return the highest weighted mean that dropping can give, and what is dropped.

    With unequal weights, that need not be the lowest scores. Drop those that pull the mean down
    most, and repeat from the new mean until it stops rising (Kane and Kane, 2006).
    """
    droppable = [name for name in percents if name not in rules.never_drop]
    best: tuple[float, list[str]] = (-1, [])
    while True:
        pull = {name: weights[name] * (percents[name] - best[0]) for name in droppable}
        dropped = sorted(droppable, key=pull.__getitem__)[: rules.drop_lowest]
        kept = [name for name in percents if name not in dropped]
        mean = fmean([percents[name] for name in kept], [weights[name] for name in kept])
        if mean <= best[0]:
            return best
        best = mean, dropped


def _people(assignments: list[_Grades]) -> list[dict[str, Row]]:
    """Return each student's rows, by assignment. Rows that share an id are one student's."""
    people: dict[int, dict[str, Row]] = defaultdict(dict)
    owner: dict[str, int] = {}  # by id, a key of `people`
    keys = count()
    for grades in assignments:
        ids = {name: {*map(comparable, _ids(name, row.ids))} for name, row in grades.rows.items()}
        uses = Counter(text for texts in ids.values() for text in texts)
        for student, row in grades.rows.items():
            if not ids[student]:
                raise UserError(
                    f"{grades.book.out} knows {row.name or student} only by a number that changes "
                    "with each assignment; grade it with --gradebook, which adds other ids"
                )
            unique = {text for text in ids[student] if uses[text] == 1}
            key, *others = sorted({owner[text] for text in unique if text in owner}) or [next(keys)]
            for part in [*(people.pop(other) for other in others), {grades.name: row}]:
                if twice := part.keys() & people[key].keys():
                    one, other = (rows[min(twice)].student for rows in (part, people[key]))
                    raise UserError(f"{one} and {other}, in {min(twice)}, share an id elsewhere")
                people[key] |= part
            if others:
                owner = {text: key if was in others else was for text, was in owner.items()}
            owner |= dict.fromkeys(unique, key)
    return list(people.values())


def _ids(student: str, others: list[str]) -> list[str]:
    """Return the ids that a student has in every assignment, the best known first."""
    temporary = [text.partition(":")[2] for text in others if text.startswith(_TEMPORARY_IDS)]
    permanent = [text for text in others if not text.startswith(_TEMPORARY_IDS)]
    return [text for text in (student, *permanent) if text not in temporary]
