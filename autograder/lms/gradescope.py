"""Gradescope's "Export Submissions": a folder per submission, and a file that says whose it is."""

import re
from pathlib import Path

import msgspec
import yaml

from autograder.errors import UserError
from autograder.intake.names import printable
from autograder.intake.text import decode
from autograder.lms.staging import Stage
from autograder.lms.values import parse_time
from autograder.model import Entry

METADATA = "submission_metadata.yml"

# Earlier results are most of the file and of no use here. A stray "..." would end the document.
_UNUSED = re.compile(r"^  :(?:results|history):.*\n(?:(?:   |  -).*\n|\n)*+|^\.\.\.$", re.M)
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # all is text, so 00417 is not octal


class _Submitter(msgspec.Struct, rename=":{}".format):
    name: str = ""
    sid: str = ""
    email: str = ""


class _Submission(msgspec.Struct, rename=":{}".format):
    submitters: list[_Submitter] = []
    created_at: str = ""


def read(items: list[Path], stage: Stage) -> tuple[list[Entry], list[Path]] | None:
    """An entry per submitter and the stray files, or None if this is not a Gradescope export."""
    stray = {item.name: item for item in items}
    if METADATA not in stray:
        return None
    entries: dict[str, Entry] = {}
    for folder, submission in _read_metadata(stray.pop(METADATA)).items():
        path = stray.pop(folder, None)
        for person in submission.submitters or [_Submitter()]:
            ids = [text for text in (person.sid.strip(), person.email.strip()) if text]
            entry = entries.setdefault(
                "\n".join(ids) or f"{folder}\n{person.name}",
                Entry(
                    student=ids[0] if ids else folder,
                    paths=[],
                    name=printable(person.name),
                    ids=[f"gradescope:{folder.removeprefix('submission_')}", *ids],
                ),
            )
            entry.submitted = parse_time(submission.created_at, f"{METADATA}, {folder}")
            if path:
                stage.add(entry, path)
            else:
                entry.held = f"{METADATA} lists {printable(folder)}, which is not in the export."
    return list(entries.values()), list(stray.values())


def _read_metadata(path: Path) -> dict[str, _Submission]:
    text = _UNUSED.sub("", str(decode(path.read_bytes())).replace("\r\n", "\n"))
    try:
        return {
            folder: submission
            for document in yaml.load_all(text, _Loader)
            for folder, submission in msgspec.convert(document, dict[str, _Submission]).items()
        }
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise UserError(f"{METADATA} is not as Gradescope writes it: {cause}.") from error
