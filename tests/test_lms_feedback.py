"""The feedback zip."""

import ast
import io
import re
import tarfile
import zipfile

import exports
import nbformat
import pytest
from uploads import write

from autograder.lms import open_class, write_feedback

CLASS = exports.make_class(300, lambda index: "x = 1\n")


def feedback(folder, download):
    with open_class(write(folder / "class", download), "dqn") as found:
        for entry in found.entries:
            text = f"For {entry.student}\rimport os\n"
            pages = {"report.html": f"<p>{entry.student}</p>", "feedback.txt": text}
            write(folder / "students" / entry.student, pages)
    if not (path := write_feedback(found.kind, found.entries, folder)):
        return None
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_canvas_gets_each_students_own_ids_back(tmp_path):
    files = feedback(tmp_path, exports.canvas_download(CLASS, "dqn"))
    by_ids = {tuple(filter(str.isdigit, name.split("_"))): text for name, text in files.items()}
    assert by_ids == {
        (s.canvas_id, str(880000 + s.index)): f"# For {s.canvas_id}\n# import os\n".encode()
        for s in CLASS
    }


def test_moodle_gets_each_participants_page(tmp_path):
    files = feedback(tmp_path, exports.moodle_download(CLASS, "dqn"))
    pattern = re.compile(r"[^_/]+_(\d+)_assignsubmission_file_/feedback\.html")
    pages = {found[1]: page for name, page in files.items() if (found := pattern.fullmatch(name))}
    assert pages == {s.participant: f"<p>{s.participant}</p>".encode() for s in CLASS}


@pytest.mark.parametrize(
    "upload, opens",
    [
        ("link.py", lambda data: ast.parse(data).body == []),
        ("dqn.ipynb", lambda data: "For 5" in nbformat.reads(data.decode(), 4).cells[0].source),
        ("a.zip", lambda data: zipfile.ZipFile(io.BytesIO(data)).read("report.html")),
        ("a.tar.gz", lambda data: tarfile.TarFile.gzopen("", fileobj=io.BytesIO(data)).getnames()),
    ],
)
def test_canvas_feedback_opens_under_the_uploads_name(tmp_path, upload, opens):
    files = feedback(tmp_path, {f"ann_5_88_{upload}": "", "ann_5_89_report.pdf": "%PDF-"})
    ((name, data),) = files.items()
    assert name.startswith("ann_5_88_feedback.")
    assert opens(data)


@pytest.mark.parametrize(
    "download",
    [
        {"s01.py": ""},
        exports.gradescope_export(CLASS[:2], "dqn"),
        {"Team 4_88_assignsubmission_file/dqn.py": ""},
        {"Group A-1_88_assignsubmission_file/dqn.py": ""},
        {f"{name}_assignsubmission_file/dqn.py": "" for name in ("Team Q_88", "Greedy Lot_89")},
        {f"{name}_assignsubmission_file/dqn.py": "" for name in ("Default", "Greedy Lot_89")},
    ],
)
def test_no_zip_where_none_is_taken_or_it_could_reach_the_wrong_person(tmp_path, download):
    assert feedback(tmp_path, download) is None
    assert not list(tmp_path.glob("feedback*"))
