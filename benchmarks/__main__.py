"""Usage: python -m benchmarks [PART...], with the parts that are listed at the end."""

import csv
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil

from autograder.authoring.handout import release
from autograder.course.folder import Course
from autograder.course.recording import recorded
from autograder.judge.judge import Judge
from autograder.model import Submission
from autograder.rl.evaluation import Evaluation
from autograder.sandbox.launch import ONE_THREAD, Settings
from benchmarks.agent import agent, agent_seeds
from benchmarks.blind import blind
from benchmarks.classes import write_class
from benchmarks.diagnosis import diagnosis
from benchmarks.intake import intake
from benchmarks.measure import Cost, measure
from benchmarks.peer import write_autograder
from benchmarks.record import record
from benchmarks.review import review
from benchmarks.serving import serving
from benchmarks.training import training

RLGRADE = Path(sys.executable).with_name("rlgrade")
FOLDERS = Course().folders


def grade(name: str, folder: Path, out: Path, *options: str, right: bool = True) -> Cost:
    cost = measure(RLGRADE, "grade", name, folder, "--out", out, *options)
    with (out / "grades.csv").open() as file:
        rows = list(csv.DictReader(file))
    if odd := [r for r in rows if not r["score"] or (right and r["score"] != r["max_score"])]:
        sys.exit(f"Unexpected grades: {[(row['student'], row['first_problem']) for row in odd]}")
    return cost


def show(work: str, cost: Cost, size: int) -> None:
    each = f"{cost.cpu / size:.3f} CPU s and {cost.wall / size:.3f} s each"
    print(f"{work:<40}{cost.wall:7.1f} s   {each}   {cost.memory_mb} MB", flush=True)


def against_otter(root: Path, label: str, option: str) -> None:
    """Otter starts afresh for each submission, so a fifth of the class gives its cost."""
    folder = write_class(FOLDERS["dqn"], root / "class", 100)
    ours = grade("dqn", folder, root / "out", option)
    show(f"100 dqn, {label}", ours, 100)
    for upload in sorted(folder.iterdir())[20:]:
        shutil.rmtree(upload)
    write_autograder("dqn", option == "--thresholds", root / "autograder.zip")
    theirs = measure(sys.executable, "-m", "benchmarks.peer", root / "autograder.zip", folder)
    show("  Otter, the first 20", theirs, 20)
    faster, cheaper = 5 * theirs.wall / ours.wall, 5 * theirs.cpu / ours.cpu
    print(f"  {faster:.1f} times the throughput, on 1/{cheaper:.1f} of the CPU time", flush=True)


def unit(root: Path) -> None:
    against_otter(root, "unit checks", "--no-thresholds")


def cartpole(root: Path) -> None:
    against_otter(root, "with CartPole", "--thresholds")


def mixed(root: Path) -> None:
    folder = write_class(FOLDERS["dqn"], root / "class", 300, mixed=True)
    for label in ("300 dqn, mixed", "  again, unchanged"):
        show(label, grade("dqn", folder, root / "out", right=False), 300)


def evaluation(root: Path) -> None:
    """The share of a grading that the judge spends playing the student's policy."""
    folder, spent, play = FOLDERS["dqn"], [0.0], Evaluation.play

    def timed(*arguments: Any) -> None:
        start = time.process_time()
        play(*arguments)
        spent[0] += time.process_time() - start

    uploads = sorted(write_class(folder, root, 20).glob("*/dqn.py"))
    with Judge(recorded(folder), Settings()) as judge, patch.object(Evaluation, "play", timed):
        judge.grade(folder.assignment.reference, "warm")
        template, spent[0] = psutil.Process().children()[-1], 0
        start = time.process_time() + sum(template.cpu_times()[:4])
        for upload in uploads:
            judge.grade(Submission(files={"dqn.py": upload.read_text()}), "warm")
        total = time.process_time() + sum(template.cpu_times()[:4]) - start
    print(f"{'evaluation, of 20 dqn gradings':<40}{spent[0] / total:7.0%}", flush=True)


def others(root: Path) -> None:
    for name, folder in FOLDERS.items():
        if name != "agent":
            uploads = write_class(folder, root / name, 16)
            show(f"16 {name}, at random", grade(name, uploads, root / f"{name} out"), 16)


def scale(root: Path) -> None:
    for size in (100, 1000):
        folder = write_class(FOLDERS["mdp"], root / f"class{size}", size)
        show(f"{size} mdp", grade("mdp", folder, root / f"{size}"), size)


def student(root: Path) -> None:
    def median(label: str, seconds: list[float]) -> None:
        print(f"{label:<40}{statistics.median(seconds):7.2f} s", flush=True)

    median("rlgrade --help", [measure(RLGRADE, "--help").wall for _ in range(5)])
    for name in ("mdp", "tabular", "dqn"):
        release(FOLDERS[name], root / name)
        file, solution = root / name / f"{name}.py", FOLDERS[name].reference.text
        file.write_text(solution)
        command = ("make", "test", f"PYTHON={sys.executable}")
        median(f"make test, {name}", [measure(*command, cwd=file.parent).wall for _ in range(3)])
        watch = [sys.executable, "run.py", "watch"]
        with subprocess.Popen(watch, cwd=file.parent, stdout=subprocess.PIPE, text=True) as process:
            reruns = (time.perf_counter() for line in process.stdout or () if "Watching" in line)
            times = [next(reruns)]
            for number in range(5):
                file.write_text(f"{solution}# {number}\n")
                times.append(next(reruns))
            process.terminate()
        median("  watch, from save to result", [b - a for a, b in pairwise(times)])


if __name__ == "__main__":
    os.environ.update(ONE_THREAD, PYTHONPATH=str(Path(__file__).parents[1]))
    usual = [unit, cartpole, evaluation, mixed, others, student, scale, intake, record, review]
    usual += [agent, serving, diagnosis, training]
    parts = {part.__name__: part for part in [*usual, agent_seeds, blind]}
    for name in sys.argv[1:] or [part.__name__ for part in usual]:
        with tempfile.TemporaryDirectory() as temporary:
            parts[name](Path(temporary))
