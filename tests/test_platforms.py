"""The Gradescope and Otter zips. test_install.py also runs Gradescope's setup.sh."""

import json
import pickle
import shutil
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from support import RIGHT, TINY, TINY_COURSE, answer, rlgrade, run
from uploads import notebook, write, zipped

from autograder.authoring.handout import release

UNSIGNED = answer(scale="return values * abs(factor)")  # fails only the hidden check


@pytest.fixture
def container(tmp_path):
    rlgrade("gradescope", "tiny", "--course", TINY_COURSE, cwd=tmp_path)
    with zipfile.ZipFile(tmp_path / "autograder.zip") as archive:
        archive.extractall(tmp_path / "source")
    shutil.copy(tmp_path / "source/run_autograder", tmp_path)
    (tmp_path / "venv").symlink_to(sys.prefix)
    (tmp_path / "submission").mkdir()
    return tmp_path


def run_autograder(root, files):
    write(root / "submission", files)
    run("bash", root / "run_autograder")
    return json.loads((root / "results/results.json").read_text())


def test_gradescope_hides_hidden_checks_until_publication(container):
    results = run_autograder(container, {"hw/tiny.py": UNSIGNED})
    visible = [test for test in results["tests"] if test["visibility"] == "visible"]
    later = [test for test in results["tests"] if test["visibility"] == "after_published"]
    assert results["score"] == sum(test["score"] for test in later) == 90
    assert [test["status"] for test in visible] == ["passed"] * 3
    assert "negative" in str(later) and "negative" not in str(visible) + results["output"]


def test_a_hidden_input_cannot_be_carried_into_visible_output(container):
    stash = "SEEN.append(factor)\nreturn values * factor"
    tell = "print('negative:', min(SEEN, default=0) < 0)\nwhile True: pass"
    results = run_autograder(
        container, {"tiny.py": answer(top="SEEN = []", scale=stash, best=tell)}
    )
    visible = str([test for test in results["tests"] if test["visibility"] == "visible"])
    assert "negative: False" in visible and "negative: True" not in visible


def test_gradescope_confines_student_code(container):
    spy = answer(scaled_total=f"return len(open('{container}/source/bundle.msgpack', 'rb').read())")
    assert "PermissionError" in str(run_autograder(container, {"tiny.py": spy}))


@pytest.mark.parametrize("broken", ["source/bundle.msgpack", "venv"])
def test_a_fault_of_ours_leaves_results_without_a_score(container, broken):
    (container / broken).unlink()
    results = run_autograder(container, {"tiny.py": RIGHT})
    assert "score" not in results and results["tests"][0]["name"] == "Held for review"


def test_gradescope_explains_a_missing_file(container):
    results = run_autograder(container, {"notes.pdf": "%PDF"})
    assert results["score"] == 0 and "no tiny.py" in results["output"]


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("upload", ["script", "export", "helpers"])
def test_the_real_otter_run_gives_our_scores(tmp_path, upload):
    escaped = tmp_path / "escaped"
    source = f"{UNSIGNED}\nopen({str(escaped)!r}, 'w')"
    name, content = {
        "script": ("tiny.py", source),
        "export": (
            "export.zip",
            zipped({"tiny.ipynb": notebook(source), ".OTTER_LOG": pickle.dumps(Touch(escaped))}),
        ),
        "helpers": (
            "helpers.zip",
            zipped({"tiny.py": source, "otter.py": source[len(UNSIGNED) :]}),
        ),
    }[upload]
    write(tmp_path, {name: content})
    rlgrade(
        "otter",
        "tiny",
        "--course",
        TINY_COURSE,
        *["--scripts"] * (upload == "helpers"),
        cwd=tmp_path,
    )
    run(sys.executable, "-m", "otter", "run", "-a", "autograder.zip", name, cwd=tmp_path)
    tests = json.loads((tmp_path / "results.json").read_text())["tests"]
    earned = {test["name"]: test["score"] for test in tests if "score" in test}
    assert earned == {"scale": 20, "scaled_total": 20, "best": 30, "bandit": 20}
    assert not escaped.exists()


def test_otter_checks_work_in_our_notebooks(tmp_path):
    release(TINY, tmp_path)
    book = nbformat.read(tmp_path / "tiny.ipynb", 4)
    otter = "import otter\nprint(otter.Notebook().check('scale'))"
    wrong, right = (f"def scale(values, factor):\n    return values {op} factor" for op in "+*")
    book.cells[3:] = [nbformat.v4.new_code_cell(cell) for cell in (wrong, otter, right, otter)]
    NotebookClient(book, resources={"metadata": {"path": tmp_path}}).execute()
    failed, passed = (book.cells[n].outputs[0].text for n in (4, 6))
    assert "The factor is added." in failed and "cell [2] line 2" in failed
    assert "All test cases passed" in passed
