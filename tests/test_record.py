"""Every exported grade is current, and no command destroys a file."""

import math
import shutil
import zipfile

import pytest
from records import WRONG, cells, contents, grade, opened, publish, table, write_sheet
from support import (
    RIGHT,
    ROOT,
    TINY_COURSE,
    grade_tiny,
    result_of,
    rlgrade,
    scores,
    write_class,
)

from autograder.course.folder import Course
from autograder.errors import Broken, UserError
from autograder.grades import demo
from autograder.grades.run import course_for
from autograder.model import Result
from autograder.runner import fingerprint


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def pair(tmp_path):
    return write_class(tmp_path / "class", {"right": RIGHT, "wrong": WRONG})


@pytest.fixture
def sheet(tmp_path):
    return write_sheet(tmp_path / "sheet.csv", ["right", "wrong"])


def canvas(folder, files):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, source in files.items():
        (folder / name).write_text(source)
    return folder


def packed(out):
    with zipfile.ZipFile(out / "feedback.zip") as archive:
        return sorted(name.split("_")[0] for name in archive.namelist())


def moves(out):
    with opened(out) as book:
        return [(m.student, m.before, m.after, m.cause) for m in book.log.take_moves()]


def test_a_partial_result_is_labelled_and_never_exported(tmp_path, out, sheet):
    files = {"right_100_1_tiny.py": RIGHT, "wrong_101_2_tiny.py": WRONG}
    download = canvas(tmp_path / "download", files)
    grade(download, out, thresholds=False)
    assert not (out / "feedback.zip").exists()
    grade(download, out, students=["101"], gradebook=sheet)
    assert cells(out) == {"wrong": 80} and packed(out) == ["wrong"]
    row = table(out / "grades.csv")["100"]
    assert (row["score"], row["max_score"], row["withheld"]) == ("80", "80", "partial")
    for name in ("index.html", "students/100/report.html", "students/100/feedback.txt"):
        assert "thresholds were not run" in (out / name).read_text()


def test_an_upload_that_was_not_graded_is_out_of_date(tmp_path, out):
    sheet = write_sheet(tmp_path / "sheet.csv", ["a", "b", "c"])
    out.mkdir()
    (out / "late.toml").write_text("flat_penalty = 10")
    files = {"a_100_1_tiny.py": RIGHT}
    grade(canvas(tmp_path / "download", files | {"b_101_2_tiny.py": WRONG}), out, gradebook=sheet)
    files |= {"b_LATE_101_3_tiny.py": f"{RIGHT}# b", "c_102_4_tiny.py": f"{RIGHT}# c"}
    download = canvas(tmp_path / "download", files)
    grade(download, out, gradebook=sheet, students=["100"])
    assert cells(out) == {"a": 100} and packed(out) == ["a"]
    withheld = {name: row["withheld"] for name, row in table(out / "grades.csv").items()}
    assert withheld == {"100": "", "101": "out of date", "102": "out of date"}
    notices = grade(download, out, gradebook=sheet).cohort.notices
    assert cells(out) == {"a": 100, "b": 90, "c": 100}
    assert len(notices) == 1 and "Canvas" in notices[0]


def test_one_students_seed_is_not_the_classs(pair, out, sheet):
    grade(pair, out, gradebook=sheet)
    grade(pair, out, gradebook=sheet, students=["wrong"], seed="another")
    assert (result_of(out, "wrong")["seed"], scores(out)["wrong"]) == ("another", 80)
    assert cells(out) == {"right": 100}


def test_the_folder_remembers_its_course(pair, out, tmp_path):
    course = shutil.copytree(TINY_COURSE, tmp_path / "course")
    grade(pair, out, Course(course).folder("tiny"))
    assert "graded 0 submissions" in rlgrade("grade", "tiny", pair, "--out", out).stdout
    shutil.rmtree(course)
    with pytest.raises(UserError, match="which is gone; name it with --course"):
        course_for(out, "tiny", None)


@pytest.mark.parametrize("seen_first", [True, False])
def test_a_mark_belongs_to_a_submission(pair, out, sheet, seen_first):
    grade(pair, out, gradebook=sheet)
    (out / "overrides.csv").write_text(written := "student,exercise,score\nwrong,scaled_total,5\n")
    if seen_first:
        publish(out)
        assert cells(out)["wrong"] == 85
    write_class(pair, {"wrong": RIGHT})
    cohort = grade(pair, out, gradebook=sheet).cohort
    assert cells(out) == {"right": 100} and [row.student for row in cohort.waiting] == ["wrong"]
    assert (out / "overrides.csv").read_text() == written

    latest = table(out / "grades.csv")["wrong"]["submission"]
    assert f"keep it by writing {latest}" in cohort.notices[0]
    kept = f"student,exercise,score,submission\nwrong,scaled_total,5,{latest}\n"
    for text, score in [(kept, 85), ("", 100), (written, 85)]:
        (out / "overrides.csv").write_text(text)
        publish(out)
        assert cells(out)["wrong"] == score


@pytest.mark.parametrize("earlier", [{}, {"wrong_101_text.html": "To follow."}])
def test_a_total_does_not_pass_to_a_later_text_entry(tmp_path, out, sheet, earlier):
    files = {"right_100_1_tiny.py": RIGHT}
    grade(canvas(tmp_path / "download", files | earlier), out, gradebook=sheet)
    (out / "overrides.csv").write_text("student,score\n101,0\n")
    publish(out)
    assert cells(out) == {"right": 100, "wrong": 0}
    files["wrong_101_text.html"] = RIGHT
    grade(canvas(tmp_path / "download", files), out, gradebook=sheet)
    assert cells(out) == {"right": 100}


def test_an_export_is_current_or_absent(pair, out, sheet, tmp_path):
    grade(canvas(tmp_path / "download", {"right_100_1_tiny.py": RIGHT}), out, gradebook=sheet)
    assert cells(out) == {"right": 100} and packed(out) == ["right"]
    assert grade(pair, out).written == ["grades.csv"]
    assert not (out / "gradebook.csv").exists() and not (out / "feedback.zip").exists()
    assert scores(out) == {"right": 100, "wrong": 80} and result_of(out, "100")["score"] is None


@pytest.mark.parametrize("name", ["gradebook.csv", "feedback.zip"])
def test_an_edited_export_is_kept(pair, out, sheet, name):
    grade(pair, out, gradebook=sheet)
    (out / name).write_text("my own work")
    (notice,) = publish(out).cohort.notices
    assert (out / notice.split()[-1].rstrip(".")).read_text() == "my own work"
    assert cells(out) == {"right": 100, "wrong": 80}


@pytest.mark.parametrize(
    "fault", [Broken("the disk is full"), Result(assignment="tiny", score=1, max_score=math.nan)]
)
def test_a_fault_of_ours_is_held_and_retried(pair, out, fault):
    def broken(assignment, settings, jobs, workers):
        yield from ((key, fault) for key, _ in jobs)

    grade(pair, out, runner=broken)
    assert scores(out) == {"right": None, "wrong": None}
    assert "not your fault" in result_of(out, "right")["notes"][0]
    grade(pair, out)
    assert scores(out) == {"right": 100, "wrong": 80}


def test_a_damaged_result_is_graded_again(pair, out):
    grade(pair, out)
    for path in out.glob("record/submissions/*/results/*"):
        path.write_text("")
    assert len(publish(out).cohort.waiting) == 2
    grade(pair, out)
    assert scores(out) == {"right": 100, "wrong": 80}


def test_an_interrupted_regrade_exports_nothing_and_loses_no_move(pair, out, sheet):
    def interrupted(assignment, settings, jobs, workers):
        yield next(iter(jobs))[0], "Held on purpose."
        raise KeyboardInterrupt

    grade(pair, out, gradebook=sheet)
    assert moves(out) == []
    write_class(pair, {"right": WRONG + "# new", "wrong": RIGHT + "# new"})
    with pytest.raises(KeyboardInterrupt):
        grade(pair, out, gradebook=sheet, runner=interrupted)
    assert not (out / "gradebook.csv").exists() and not (out / "grades.csv").exists()
    grade(pair, out, gradebook=sheet)
    assert moves(out) == [
        ("right", 100, 80, "a new upload; graded again"),
        ("wrong", 80, 100, "a new upload"),
    ]
    assert moves(out) == []


def test_a_change_to_a_page_regrades_nobody(tmp_path, monkeypatch):
    def after_changing(path):
        (package / path).write_text("# changed")
        return fingerprint.engine_digest.__wrapped__()

    unneeded = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(fingerprint.PACKAGE, tmp_path / "package", ignore=unneeded)
    before = fingerprint.engine_digest()
    monkeypatch.setattr(fingerprint, "PACKAGE", package)
    assert after_changing("report/templates/page.css") == after_changing("lms/tables.py") == before
    assert after_changing("sandbox/guest.py") != before


def test_the_numbers_add_up_everywhere(pair, out, tmp_path):
    roster = tmp_path / "roster.csv"
    roster.write_text("id,submitted\nright,2026-03-01\nwrong,2026-03-06\nabsent,\n")
    out.mkdir()
    (out / "late.toml").write_text("due = 2026-03-04\npenalty_per_day = 5")
    (out / "overrides.csv").write_text(
        "student,exercise,score,change\nwrong,scaled_total,20,\nwrong,,,-3\nabsent,,0,\n"
    )
    cohort = grade(pair, out, gradebook=roster).cohort
    row = table(out / "grades.csv")["wrong"]
    shown = ["automatic_score", "staff_change", "late", "penalty", "score", "scaled_total"]
    assert [row[name] for name in shown] == ["80", "17", "2 days late", "10", "87", "20"]
    assert row["first_problem"] == ""
    assert {rate.passed for rate in cohort.pass_rates()} == {2}
    assert cohort.waiting == cohort.absent == []
    assert "Score: 87 / 100" in (out / "students/wrong/feedback.txt").read_text()


def test_the_folder_alone_answers_an_appeal(pair, out, sheet, tmp_path):
    grade(pair, out, gradebook=sheet)
    write_class(pair, {"wrong": RIGHT})
    grade(pair, out, gradebook=sheet)
    shutil.rmtree(pair)
    sheet.unlink()
    moved = out.rename(tmp_path / "archive")
    with opened(moved) as book:
        first, _ = book.roll.students["wrong"].attempts
        assert book.record.submission(first.versions[""]).files == {"tiny.py": WRONG}
        assert book.record.result(first.versions[""], first.context).score == 80
        assert book.roll.contexts[first.context].course == str(TINY_COURSE)
    assert (moved / "similarity/submissions/wrong/tiny.py").read_text() == RIGHT
    assert "NotImplementedError" in (moved / "similarity/skeleton/tiny.py").read_text()

    (moved / "overrides.csv").write_text("student,change\nright,-2\n")
    before = contents(moved)
    assert (
        "Moved: right from 100 to 98 (staff marks)" in rlgrade("publish", moved, "--dry-run").stdout
    )
    assert contents(moved) == before
    assert "Moved: right from 100 to 98 (staff marks)" in rlgrade("publish", moved).stdout
    assert cells(moved) == {"right": 98, "wrong": 100}
    assert table(moved / "changes.csv")["wrong"]["cause"] == "a new upload"


def test_a_dry_run_changes_nothing(pair, out):
    grade(pair, out)
    write_class(pair, {"wrong": RIGHT})
    before = contents(out)
    assert "Moved: wrong from 80 to 100" in grade_tiny(pair, out, "--dry-run").stdout
    assert contents(out) == before


@pytest.mark.parametrize(
    ("uploads", "target", "gradebook", "foreign"),
    [
        ("students", ".", None, None),
        ("class", "class", None, None),
        ("class", "class/grades", None, None),
        ("class", "link/grades", None, None),
        ("class", ".", "grades.csv", None),
        ("class", ".", "gradebook.csv", None),
        ("class", ".", None, "index.html"),
        ("class", ".", None, "Grades.CSV"),
        ("class", ".", None, "run.json"),
    ],
)
def test_an_out_that_would_overwrite_or_leak_is_refused(
    tmp_path, uploads, target, gradebook, foreign
):
    folder = write_class(tmp_path / uploads, {"right": RIGHT})
    (tmp_path / "link").symlink_to(folder)
    sheet = gradebook and write_sheet(tmp_path / gradebook, ["right"])
    if foreign:
        (tmp_path / foreign).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(UserError, match="--out"):
        grade(folder, tmp_path / target, gradebook=sheet)
    assert contents(tmp_path) == before


def test_our_own_export_is_no_gradebook(pair, out, sheet):
    grade(pair, out, gradebook=sheet)
    with pytest.raises(UserError, match="would be overwritten"):
        grade(pair, out, gradebook=out / "gradebook.csv")


def test_the_demo_runs_only_its_own_samples(pair, out, tmp_path):
    course = shutil.copytree(TINY_COURSE, tmp_path / "course")
    (course / "solutions/demo.toml").write_text('assignment = "tiny"\n[samples.sample]\n')
    before = contents(write_class(out / "submissions", {"real": RIGHT, "sample": WRONG}))
    demo.grade_demo(Course(course), out)
    assert scores(out) == {"sample": 100} and contents(out / "submissions") == before
    grade(pair, tmp_path / "real")
    with pytest.raises(UserError, match="another class's grades"):
        demo.grade_demo(Course(course), tmp_path / "real")


STORED = ROOT / "tests" / "stored"
STORED_SCORES = {"absent": None, "by-email": 90, "extended": 90, "held": 70}
STORED_SCORES |= {"late": 80, "right": 100, "wrong": 85}


@pytest.fixture
def old(out):
    return shutil.copytree(STORED / "format_1", out)


@pytest.fixture
def old_class(tmp_path):
    sources = dict.fromkeys(["right", "late", "extended"], RIGHT)
    sources |= {"wrong": WRONG, "by-email": WRONG, "held": "%PDF-1.7\n"}
    return write_class(tmp_path / "class", sources)


def changes(folder, student):
    adjustments = result_of(folder, student)["adjustments"]
    return [(change["reason"], change["points"], change["comment"]) for change in adjustments]


def includes(new, old):
    if isinstance(old, dict):
        return all(includes(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(includes, new, old))
    return new == old


def test_format_1_opens_whole_under_publish(old):
    publish(old)
    assert scores(old) == STORED_SCORES and moves(old) == []
    for student in STORED_SCORES:
        stored = result_of(STORED / "format_1", student)
        if student in ("wrong", "by-email"):  # an exercise's row shows its override
            stored["exercises"][1]["score"] = STORED_SCORES[student] - 80
        assert includes(result_of(old, student), stored), student
    with (old / "overrides.csv").open("a") as file:
        file.write("late,best,20,\n")
    (old / "extensions.csv").write_text("student,days\nextended,2\n")
    publish(old)
    assert scores(old) == STORED_SCORES | {"late": 70, "extended": None}


@pytest.mark.parametrize("students", [[], ["right"]])
def test_format_1_opens_whole_under_grade(old, old_class, students):
    grade(old_class, old, gradebook=STORED / "roster.csv", students=students)
    assert scores(old) == STORED_SCORES and moves(old) == []
    assert all(changes(old, s) == changes(STORED / "format_1", s) for s in STORED_SCORES)
    assert (old / "record/format-1/gone.json").exists()


def test_a_format_1_total_is_not_exported_unseen(old, old_class):
    grade(old_class, old, gradebook=STORED / "roster.csv", students=["right"])
    rows = table(old / "grades.csv")
    assert [rows[s]["withheld"] for s in ("right", "held", "late")] == ["", *["not regraded"] * 2]


def test_a_format_1_mark_does_not_lower_work_that_was_mended(old, old_class):
    write_class(old_class, {"wrong": RIGHT})
    grade(old_class, old, gradebook=STORED / "roster.csv")
    assert scores(old) == STORED_SCORES | {"wrong": None}


def test_a_format_1_folder_is_not_regraded_against_another_course(old):
    for _ in range(2):
        with pytest.raises(UserError, match="a course of your own"):
            course_for(old, "tiny", None)
        publish(old)


@pytest.mark.parametrize("regrade", [False, True])
def test_format_2_opens_whole(out, old_class, regrade):
    stored = STORED / "format_2"
    shutil.copytree(stored, out)
    if regrade:
        grade(old_class, out, gradebook=STORED / "roster.csv")
    else:
        publish(out)
        assert all(includes(result_of(out, s), result_of(stored, s)) for s in STORED_SCORES)
    assert scores(out) == STORED_SCORES and moves(out) == []
    assert all(changes(out, s) == changes(stored, s) for s in STORED_SCORES)
    assert includes(table(out / "grades.csv"), table(stored / "grades.csv"))
    assert (out / "changes.csv").read_text() == (stored / "changes.csv").read_text()
    for path, content in contents(stored / "record/submissions").items():
        assert (out / path.relative_to(stored)).read_bytes() == content
    with opened(out) as book:
        assert len(book.roll.students["right"].attempts) == 2
