"""Read who is in a Canvas gradebook, a Moodle worksheet, a Gradescope CSV or a roster."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from autograder.errors import UserError
from autograder.lms.tables import Row, Table, heading
from autograder.lms.values import parse_number, parse_time

ID_HEADINGS = (
    *("studentid", "sid", "studentnumber", "studentno", "idnumber", "id", "userid", "canvasid"),
    *("sisuserid", "sisloginid", "integrationid", "identifier", "participantid", "orgdefinedid"),
    *("username", "user", "login", "loginid", "netid", "email", "emailaddress", "mail"),
    *("emailadresse", "adressedecourriel", "direccióndecorreo"),
)
_NAME = ("name", "fullname", "studentname", "student")
_SUBMITTED = ("submitted", "submittedat", "submissiontime", "lastmodifiedsubmission")
_GROUP = ("group", "gruppe", "groupe", "grupo", "gruppo", "groep", "группа")
_KNOWN = {*ID_HEADINGS, *_NAME, *_SUBMITTED, "firstname", "lastname", "section", "status", "grade"}


@dataclass(eq=False)
class Person:
    """One student's row."""

    row: Row
    name: str
    ids: dict[int, str]  # by column
    number: str = ""  # in the LMS that wrote the sheet
    group: str = ""
    submitted: datetime | None = None
    late: bool = False
    draft: bool = False
    exempt: bool = False  # excused, not assigned, or not a real student
    points: float = 0  # what the item is worth


@dataclass
class Sheet:
    table: Table
    kind: str  # "canvas", "moodle", "gradescope" or "roster"
    people: list[Person]
    column: int | None = None  # the one to fill
    numbers: list[str] = field(default_factory=list)  # show the sheet's decimal mark


def read_sheet(path: Path, item: str | None, assignment: str) -> Sheet:
    table = Table(path, _KNOWN.__contains__)
    table.check_widths()
    if not table.rows:
        raise UserError(f"{table.name} lists no students.")
    if _is_canvas(table):
        return _canvas(table, item, assignment)
    if table.columns("totalscore") and table.columns("maxpoints"):
        return _gradescope(table)
    if _is_moodle(table):
        return _moodle(table)
    if item:
        raise UserError(f"{table.name} is a plain roster, so it has no item {item!r} to fill.")
    people = _people(table, table.rows, by_student=True)
    if unknown := next((person for person in people if not person.ids), None):
        raise UserError(f"{table.where(unknown.row)} has no id, and names are never matched.")
    return Sheet(table, "roster", people)


def _people(table: Table, rows: list[Row], by_student: bool = False) -> list[Person]:
    id_columns = table.columns(*ID_HEADINGS)
    if by_student:  # a roster's "student" column holds either ids or names
        columns = table.columns("student")
        id_columns[:0] = [i for i in columns if sum(" " in row[i] for row in rows) < len(rows) / 2]
        if not id_columns:
            raise UserError(
                f"{table.name} has no column of student ids, and names are never matched. "
                "Head the ids 'student', 'id', 'sid', 'username' or 'email'."
            )
    names = [column for column in table.columns(*_NAME) if column not in id_columns][:1]
    names = names or table.columns("firstname", "lastname")
    submitted = table.column(*_SUBMITTED)
    return [
        Person(
            row,
            name=" ".join(word for column in names for word in row[column].split()),
            ids={column: row[column] for column in id_columns if row[column]},
            submitted=parse_time(row[submitted], table.where(row)),
        )
        for row in rows
    ]


def _is_canvas(table: Table) -> bool:
    return bool(table.columns("student", "lastname") and table.columns("id")) and (
        any(_item_title(cell) != cell for cell in table.header.cells)
        or any(heading(row[0]) == "pointspossible" for row in table.rows[:3])
    )


def _item_title(header: str) -> str:
    return re.sub(r"\s*\(\d+\)\Z", "", header)


def _canvas(table: Table, item: str | None, assignment: str) -> Sheet:
    number = table.column("id")
    rows = [row for row in table.rows if row[number]]
    column = _canvas_item(table, rows, item, assignment)
    first = table.columns("student", "lastname")[0]
    top = next((row for row in table.rows if heading(row[first]) == "pointspossible"), None)
    if not top:
        raise UserError(f"{table.name} has no Points Possible row. Export it from Canvas again.")
    points = _points(table, top, column)
    people = _people(table, rows)
    for person in people:
        person.number, person.points = person.row[number], points
        person.exempt = person.row[column].upper() in ("EX", "N/A") or (
            heading(person.name) in ("studenttest", "teststudent")
        )
    return Sheet(table, "canvas", people, column, [row[column] for row in (top, *rows)])


def _canvas_item(table: Table, rows: list[Row], item: str | None, assignment: str) -> int:
    items = {i: cell for i, cell in enumerate(table.header.cells) if _item_title(cell) != cell}
    wanted = heading(item or assignment)
    exact = [
        i
        for i, cell in items.items()
        if wanted in (heading(cell), heading(_item_title(cell))) or cell.endswith(f"({item})")
    ]
    words = r"[\W_]*".join(re.findall(r"[^\W_]+", item or assignment))
    within = re.compile(rf"(?<![^\W\d_]){words}(?![^\W_])", re.I)
    found = exact or [i for i, cell in items.items() if within.search(_item_title(cell))]
    if not found and not item and len(items) == 1:  # safe only while there is nothing to lose
        found = [i for i in items if not any(re.search(r"\d", row[i]) for row in rows)]
    if len(found) == 1:
        return found[0]
    choices = ", ".join(repr(items[i]) for i in found or items) or "none"
    raise UserError(
        f"{table.name} has {'several columns' if found else 'no column'} for "
        f"{item or assignment!r}. Choose one with --item: {choices}."
    )


def _participants(table: Table) -> list[tuple[Row, str]]:
    """Each row that starts as "Participant 30417" does, in any language, with its number."""
    column = table.column("identifier") or 0
    found = [(row, re.fullmatch(r"\D{3,}(\d+)", row[column])) for row in table.rows]
    return [(row, match[1]) for row, match in found if match]


def _moodle_maximum(table: Table) -> int | None:
    """Headers are translated, but the maximum is the same in each row, and follows the grade."""
    if (column := table.column("maximumgrade")) is not None:
        return column
    rows = [row for row, _ in _participants(table)]
    for column in reversed(range(3, len(table.header.cells) - 2)):
        values = {row[column] for row in rows}
        if len(values) == 1 and re.fullmatch(r"\d+[.,]\d\d+", values.pop()):
            return column
    return None


def _is_moodle(table: Table) -> bool:
    if table.columns("identifier") and table.columns("grade"):
        return True
    return bool(_participants(table)) and _moodle_maximum(table) is not None


def _moodle(table: Table) -> Sheet:
    maximum, participants = _moodle_maximum(table), _participants(table)
    if maximum is None:
        raise UserError(f"{table.name} has no Maximum grade: a scale cannot be filled with points.")
    if not participants:
        raise UserError(f"{table.name} has no Identifier such as 'Participant 30417'.")
    column = table.column("grade")
    column = maximum - 1 if column is None else column
    status, group = table.column("status"), table.column(*_GROUP)
    people = _people(table, [row for row, _ in participants])
    for person, (row, number) in zip(people, participants, strict=True):
        person.ids.pop(table.column("identifier") or 0, None)
        person.number, person.group = number, row[group]
        person.points = _points(table, row, maximum)
        person.late = bool(re.search(r"\blate\b", row[status], re.I))
        person.draft = row[status].lower().startswith("draft")
    return Sheet(table, "moodle", people, column, [people[0].row[maximum]])


def _gradescope(table: Table) -> Sheet:
    maximum, lateness = table.columns("maxpoints")[0], table.column("latenesshms", "lateness")
    people = [person for person in _people(table, table.rows) if person.ids]
    for person in people:
        person.points = _points(table, person.row, maximum)
        person.late = bool(re.search(r"[1-9]", person.row[lateness]))
    return Sheet(table, "gradescope", people, table.column("totalscore"), [table.rows[0][maximum]])


def _points(table: Table, row: Row, column: int) -> float:
    where = f"{table.where(row)}, {table.header[column]!r}"
    points = parse_number(row[column] or "0", where)
    if points <= 0:
        raise UserError(f"{where}: the item is worth no points. Set them, and export it again.")
    return points
