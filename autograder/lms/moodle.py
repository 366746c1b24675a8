"""Moodle's "Download all submissions", with or without folders."""

import re
from pathlib import Path

from autograder.intake.names import printable
from autograder.lms.staging import Stage
from autograder.model import Entry

_NAME = re.compile(
    r"(?P<name>.*?)(?:_(?P<number>\d+))?_assignsubmission_(?P<plugin>[a-z0-9]+)(?:_(?P<file>.*))?"
)
# The download does not say whether a number is a group's or a person's. The worksheet does.
_TEAM = re.compile(
    r"\b(?:team|group|gruppe|groupe|grupo|gruppo|groep|équipe|equipo)(?:\b|\d)", re.I
)


def feedback_folder(name: str, participant: str) -> str:
    """The folder in a feedback zip that every release of Moodle gives to this participant."""
    name = re.sub(r"[_/\\]", " ", printable(name)).lstrip(".~ ")[:60] or "Participant"
    return f"{name}_{participant}_assignsubmission_file_/"


def read(items: list[Path], stage: Stage) -> tuple[list[Entry], list[Path]] | None:
    """The entries and the stray files, or None if this is not a Moodle download."""
    found = {item: match for item in items if (match := _NAME.fullmatch(printable(item.name)))}
    if not found:
        return None
    # An assignment is for teams or for individuals, so some teams' names give the rest away.
    signs = {m["name"]: not m["number"] or _TEAM.search(m["name"]) for m in found.values()}
    of_teams = sum(map(bool, signs.values())) >= len(signs) / 10
    entries: dict[tuple[str, str], Entry] = {}
    for item, match in found.items():
        name, number = match["name"], match["number"] or ""
        entry = entries.setdefault(
            (number, name),
            Entry(student=number or name, paths=[], name=name, ids=[f"moodle:{number}"]),
        )
        if not number:
            entry.held = "Moodle put the uploads of all students without a team in this folder."
        elif not (of_teams or signs[name]):
            entry.feedback_prefix = feedback_folder(name, number)
        if match["plugin"] == "file":
            stage.add(entry, item, match["file"] or "")
    for entry in entries.values():
        if not entry.paths:
            entry.held = "The work was handed in as online text, not as a file."
    return list(entries.values()), [item for item in items if item not in found]
