"""Match uploads to the instructor's sheet by id, and fill in their grades."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from autograder.intake.names import printable
from autograder.lms.identity import comparable, make_unique, origin
from autograder.lms.moodle import feedback_folder
from autograder.lms.sheets import Person, Sheet, read_sheet
from autograder.lms.tables import heading
from autograder.model import Entry

# The columns in which a roster may hold an LMS's own number.
_ROSTER_NUMBERS = {
    "canvas": ("canvasid", "id", "userid"),
    "moodle": ("participantid", "identifier"),
}
_NUMBER = -1  # stands for a column of `Person.number`


class Match(Struct):
    """A class, compared with a sheet."""

    entries: list[Entry]  # every upload, with what the sheet knows; a team has one per member
    missing: list[Entry]  # students in the sheet who have no upload; their `paths` are empty
    unmatched: list[Entry]  # those of `entries` that match nobody


class Gradebook:
    """A Canvas gradebook, a Moodle worksheet, a Gradescope grades file or a plain roster."""

    def __init__(self, sheet: Sheet) -> None:
        self.kind = sheet.kind
        self.item = sheet.table.header[sheet.column]  # the heading of the column to fill, or ""
        self._sheet = sheet
        self._people: dict[str, list[Person]] = defaultdict(list)  # one student, listed twice
        self._index: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        self._teams: dict[str, list[Person]] = defaultdict(list)
        self._names = {heading(cell) for person in sheet.people for cell in person.row.cells}
        for person in sheet.people:
            if key := _key(person):
                self._people[key].append(person)
                for column, text in [(_NUMBER, person.number), *person.ids.items()]:
                    for spelling in {text, text.partition("@")[0]} - {""}:
                        self._index[comparable(spelling)][column].add(key)
            if person.group:
                self._teams[heading(person.group)].append(person)

    def match(self, entries: list[Entry]) -> Match:
        """Compare the uploads with the sheet. Grade `Match.entries` from here on."""
        members = [member for entry in entries for member in self._members(entry)]
        entries = [entry for entry in entries if not self._team(entry)]
        make_unique(members, taken=entries)
        entries = sorted(entries + members, key=lambda entry: entry.student)
        keys = self._keys(entries)
        uploads = defaultdict(list)
        for entry, key in zip(entries, keys, strict=True):
            uploads[key].append(entry.student)
        entries = [
            _informed(entry, self._people[key][0], uploads[key]) if key else self._unknown(entry)
            for entry, key in zip(entries, keys, strict=True)
        ]
        id_column = _popularity(map(self._lookup, entries)).most_common(1) or [(_NUMBER, 0)]
        missing = [
            self._absent(people[0], id_column[0][0])
            for key, people in self._people.items()
            if key not in uploads and not people[0].exempt
        ]
        make_unique(missing, taken=entries)
        unmatched = [entry for entry, key in zip(entries, keys, strict=True) if not key]
        return Match(entries, missing, unmatched)

    def fill(
        self, entries: list[Entry], scores: dict[str, float | None], max_score: float
    ) -> bytes | None:
        """The sheet with these scores, by `Entry.student`. A score of None changes nothing."""
        sheet = self._sheet
        if sheet.column is None:
            return None
        earned: dict[str, set[float]] = defaultdict(set)
        for entry, key in zip(entries, self._keys(entries), strict=True):
            if (score := scores.get(entry.student)) is not None:
                for owner in [_key(person) for person in self._team(entry)] or [key]:
                    earned[owner].add(score)
        mark = "," if any(re.search(r",\d+\Z", text) for text in sheet.numbers) else "."
        changes = [
            (person.row, _scaled(min(earned[key]), max_score, person.points).replace(".", mark))
            for key, people in self._people.items()
            for person in people
            if len(earned[key]) == 1 and not person.exempt
        ]
        return sheet.table.edited(sheet.column, changes)

    def _team(self, entry: Entry) -> list[Person]:
        lms, number = origin(entry)
        team = self._teams.get(heading(entry.name), []) if lms == "moodle" else []
        is_member = any((person.number, person.name) == (number, entry.name) for person in team)
        return [] if is_member else team

    def _members(self, entry: Entry) -> list[Entry]:
        return [
            replace(
                entry,
                student=person.number,
                name=printable(person.name) or f"Participant {person.number}",
                ids=[f"moodle:{person.number}"],
                feedback_prefix="",
            )
            for person in self._team(entry)
        ]

    def _unknown(self, entry: Entry) -> Entry:
        """A number that the worksheet does not confirm could send feedback to someone else."""
        unconfirmed = self.kind == origin(entry)[0] == "moodle"
        return replace(entry, feedback_prefix="") if unconfirmed else entry

    def _absent(self, person: Person, id_column: int) -> Entry:
        ids = [*person.ids.values()]
        number = [f"{self.kind}:{person.number}"] if person.number else []
        student = person.ids.get(id_column) or person.number or ids[0]
        return Entry(student=student, paths=[], name=printable(person.name), ids=number + ids)

    def _keys(self, entries: list[Entry]) -> list[str]:
        """Each entry's student in the sheet, or "". The column that fits most entries decides."""
        found = [self._lookup(entry) for entry in entries]
        popularity = _popularity(found)
        keys = []
        for columns in found:
            single = {column: min(owners) for column, owners in columns.items() if len(owners) == 1}
            most = max((popularity[column] for column in single), default=0)
            best = {key for column, key in single.items() if popularity[column] == most}
            keys.append(best.pop() if len(best) == 1 else "")
        return keys

    def _lookup(self, entry: Entry) -> dict[int, set[str]]:
        """The students who have one of the entry's ids, by the column that holds it."""
        lms, number = origin(entry)
        table = self._sheet.table
        columns = set(range(len(table.header.cells)))
        if lms == "folder":
            ids, columns = [entry.student, *entry.ids], columns | {_NUMBER}
        elif lms == "gradescope":
            ids = entry.ids[1:]
            columns -= set(table.columns("id") if self.kind == "canvas" else [])
        elif self.kind == "roster":
            ids, columns = [number], set(table.columns(*_ROSTER_NUMBERS[lms]))
        else:
            ids, columns = [number], {_NUMBER} if lms == self.kind else set()
        found: dict[int, set[str]] = defaultdict(set)
        for text in ids:
            for column, keys in self._index.get(comparable(text), {}).items():
                if column in columns and not (lms == "moodle" and self._is_other(entry, keys)):
                    found[column] |= keys
        return found

    def _is_other(self, entry: Entry, keys: set[str]) -> bool:
        """Whether the name shows that a Moodle number is a group's, and not this person's."""
        name = heading(entry.name)
        person = self._people[min(keys)][0]
        if self._teams:
            return heading(person.name or f"Participant {person.number}") not in name
        return name in self._names and name not in map(heading, person.row.cells)


def read_gradebook(path: Path, item: str | None, assignment: str) -> Gradebook:
    """Read the instructor's sheet. `item` picks the column where a Canvas one has several."""
    return Gradebook(read_sheet(path, item, assignment))


def _popularity(found: Iterable[dict[int, set[str]]]) -> Counter[int]:
    return Counter(column for columns in found for column in columns)


def _key(person: Person) -> str:
    return person.number or "\n".join(person.ids.values())


def _informed(entry: Entry, person: Person, uploads: list[str]) -> Entry:
    held, prefix = entry.held, entry.feedback_prefix
    if origin(entry) == ("moodle", person.number):
        prefix = feedback_folder(person.name, person.number)
    if len(uploads) > 1:
        held = f"The uploads {' and '.join(uploads)} match the same student. Keep only one."
    elif person.draft:
        held = "Moodle lists this upload as a draft. Change its Status in the sheet to grade it."
    return replace(
        entry,
        name=printable(person.name) or entry.name,
        ids=list(dict.fromkeys([*entry.ids, *person.ids.values()])),
        late=entry.late or person.late,
        submitted=entry.submitted or person.submitted,
        held=held,
        feedback_prefix=prefix,
    )


def _scaled(score: float, max_score: float, points: float) -> str:
    exact = Decimal(str(score)) * Decimal(str(points)) / Decimal(str(max_score))
    return str(exact.quantize(Decimal("0.01"), ROUND_HALF_UP))
