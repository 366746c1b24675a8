"""One experiment from start to end: plan the runs, show their progress, and sum them up."""

import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import UserError
from autograder.files import write_whole
from autograder.model import Submission
from autograder.report.progress import console, progress_bar
from autograder.report.text import count, inert
from autograder.sandbox.core import count_cores
from autograder.student.training import files
from autograder.student.training.comparison import Comparison
from autograder.student.training.intervals import number
from autograder.student.training.runs import Report, Run, RunPool
from autograder.student.training.settings import parse
from autograder.student.workspace import Workspace

DEFAULT_SEEDS, MAX_SEEDS = 5, 1000
_SETTINGS_PER_TABLE = 4  # to fit a terminal


@dataclass(frozen=True)
class Outcome:
    """How an experiment ended."""

    complete: bool  # did every run finish?
    page: str = ""  # the page of curves, if any run finished


def run_experiment(
    work: Workspace,
    submission: Submission,
    settings: str = "",
    *,
    seed: int | None = None,
    seeds: int | None = None,
    workers: int | None = None,
) -> Outcome:
    """Train with each setting on each seed, print a summary, and write the CSV and the page.

    Args:
        settings: changes to `Config`, such as "gamma=0.9 tau=0.01,1".
        seed: the first seed, by default 0.
        seeds: how many. The default is 5, or 1 if `seed` is given.
        workers: how many runs go at a time. The default is one for each core.
    """
    chosen, parsed = _seeds(seed, seeds), parse(settings)
    if workers is not None and workers < 1:
        raise UserError("the number of workers must be at least 1")
    # Seed by seed, so that a bad setting shows at once, and stopping early is fair to all.
    runs = [Run(setting, each) for each in chosen for setting in parsed]
    with suppress(KeyboardInterrupt):  # what has finished is still worth having
        _carry_out(work, submission, runs, min(workers or count_cores(), len(runs)))

    if not console.is_jupyter:  # where they would be about cells that have since been fixed
        for note in runs[0].load_notes:
            print(inert(note))
    if crashed := next((run for run in runs if run.error), None):
        _explain(crashed, submission)
    if not any(run.reports for run in runs):
        return Outcome(complete=all(run.finished for run in runs))
    folder = files.new_folder(Path(files.FOLDER).resolve())
    write_whole(folder / files.CSV, files.csv_text(runs))
    if not (finished := [run for run in runs if run.finished]):
        print(f"\nNo run finished. What was reported is in {folder / files.CSV}")
        return Outcome(complete=False)

    comparison, notes = Comparison(finished), _notes(runs)
    title = f"{work.assignment.name}: experiment {int(folder.name)}"
    page = files.page_text(title, _command(settings, chosen), comparison, notes)
    write_whole(folder / files.PAGE, page)
    if len(runs) > 1:
        _print_summary(comparison, notes)
    print(f"\nCurves: {(folder / files.PAGE).as_uri()}\nData:   {folder / files.CSV}")
    return Outcome(len(finished) == len(runs), page)


def _seeds(first: int | None, amount: int | None) -> range:
    if amount is None:
        amount = DEFAULT_SEEDS if first is None else 1
    first = first or 0
    if not 1 <= amount <= MAX_SEEDS:
        raise UserError(f"the number of seeds must be from 1 to {MAX_SEEDS}")
    if first < 0:
        raise UserError("a seed must be 0 or more")
    return range(first, first + amount)


def _command(settings: str, seeds: range) -> str:
    """Return how to ask for these runs, in the notebook or else in a terminal."""
    settings = " ".join(settings.split())
    if console.is_jupyter:
        return f"experiment({settings!r}, seed={seeds.start}, seeds={len(seeds)})"
    options = ["--set", settings] * bool(settings)
    options += ["--seed", str(seeds.start), "--seeds", str(len(seeds))]
    return f"python run.py train {shlex.join(options)}"


def _carry_out(work: Workspace, submission: Submission, runs: list[Run], workers: int) -> None:
    """Fill in the runs. Show what the first one prints and, if it is alone, its reports."""
    alone, shown, reached = len(runs) == 1, 0, 0
    interactive = alone and not console.is_jupyter
    with ExitStack() as stack:
        label = f"Training {count(len(runs), 'run')}"
        # A bar would draw over the debugger's prompt, and the reports show the progress anyway.
        advance = None if interactive else stack.enter_context(_progress(label))
        judges = [stack.enter_context(work.judge(interactive=interactive)) for _ in range(workers)]

        def refresh() -> None:
            nonlocal shown, reached
            for item in runs[0].output[shown:]:
                shown += 1
                if isinstance(item, str):
                    print(inert(item), end="", flush=True)
                elif alone:
                    print(_line(item), flush=True)
            percent = round(100 * sum(run.done for run in runs) / len(runs))
            if advance and percent > reached:
                advance(percent - reached)
                reached = percent

        RunPool(judges, submission).carry_out(runs, refresh)


@contextmanager
def _progress(label: str) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a progress bar by some percentage."""
    if not console.is_jupyter:
        with progress_bar(label, 100) as advance:
            yield advance
        return
    bar = sys.modules["IPython.display"].ProgressBar(100)  # Rich's would need ipywidgets
    bar.display()

    def advance_in_notebook(amount: int) -> None:
        bar.progress += amount

    yield advance_in_notebook


def _line(report: Report) -> str:
    """Return a report on one line, but for any text that has several of its own."""
    parts = []
    for name, value in report.items():
        text = number(value) if isinstance(value, float) else str(value)
        if name != "done":
            parts.append(f"\n{name}\n{text}\n" if "\n" in text else f"{name} {text}")
    return inert("   ".join(parts).replace("\n   ", "\n").strip("\n"))


def _explain(run: Run, submission: Submission) -> None:
    """Print a run's error, with the student's own lines that led to it."""
    error = run.error
    assert error
    for frame in error.frames[-4:]:
        place = submission.place(frame.file, frame.line)
        print(inert(f"{place}  in {frame.function}: {frame.text}"))
    if error.kind == "Unwritten":
        print("Training needs this, so write it first.")
        return
    print(inert(f"{error.kind}: {error.text}" if error.kind else error.text))
    print(inert(f"To see it again: {_command(run.setting.text, range(run.seed, run.seed + 1))}"))


def _notes(runs: Sequence[Run]) -> list[str]:
    """Return what a reader must know to judge the summary."""
    notes = []
    if len({run.seed for run in runs if run.finished}) > 1:
        notes.append("Figures are means over the seeds, ± their 95% confidence intervals.")
    else:
        notes.append("One seed cannot tell a difference from luck.")
    for label in dict.fromkeys(run.setting.label for run in runs if run.error):
        own = [run for run in runs if run.setting.label == label]
        crashes = sum(run.error is not None for run in own)
        notes.append(
            f"{label} crashed in {crashes} of {count(len(own), 'run')}. "
            "Those are left out, which may flatter it."
        )
    if stopped := sum(not (run.finished or run.error) for run in runs):
        notes.append(f"Stopped early, with {stopped} of {len(runs)} runs unfinished and left out.")
    return notes


def _print_summary(comparison: Comparison, notes: Sequence[str]) -> None:
    for label, (run, *_) in comparison.runs.items():  # text has no mean, so one seed's is shown
        if worded := [r for r in run.reports if any(isinstance(v, str) for v in r.values())]:
            print(inert(f"\n{label}, seed {run.seed}:"), *map(_line, worded), sep="\n")
    rows = ([inert(cell) for cell in row] for row in comparison.table())
    titles, *columns = zip(*rows, strict=True)
    for start in range(0, len(columns), _SETTINGS_PER_TABLE):
        shown = [titles, *columns[start : start + _SETTINGS_PER_TABLE]]
        padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in shown]
        print("", *("   ".join(row).rstrip() for row in zip(*padded, strict=True)), sep="\n")
    for heading, verdicts in comparison.conclusions().items():
        print(inert(f"\n{heading}"), *map(inert, verdicts), sep="\n  ")
    print("", *map(inert, notes), sep="\n")
