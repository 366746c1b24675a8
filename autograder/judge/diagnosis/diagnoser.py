"""Tries each source of reasons in turn, the surest first."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from autograder.checks.failure import Failure
from autograder.judge.assignment import Assignment
from autograder.judge.diagnosis.crashes import Rule, explain_crash
from autograder.judge.diagnosis.excerpt import definition_text, only_line
from autograder.judge.diagnosis.known import KnownMistakes
from autograder.judge.diagnosis.loops import explain_loop
from autograder.judge.diagnosis.reason import Reason, quoted
from autograder.judge.diagnosis.relations import explain_mismatches
from autograder.judge.diagnosis.repair import Repairs
from autograder.judge.diagnosis.workbench import Allowance, Workbench, WorkbenchLost
from autograder.judge.examiner import BLAMED, CheckRun, Examiner
from autograder.sandbox.raised import Raised
from autograder.sandbox.session import Session
from autograder.sandbox.wire import Place

_STEPS = 200_000  # of `Workbench`, for one submission
_LOCATING_STEPS = 60_000  # of those, to find the line of one mistake that already has a name
_LOCATING_SECONDS = 0.25  # for a batch of edits there: a line is not worth a long wait
_SECONDS = 4  # ends the search for code whose steps are far slower than any answer's should be
_REBOUND = ("Wrong arguments", "Not a function")  # crashes that a second definition can cause
_REMEMBERS = Reason(
    "This call comes out right on its own, and wrong after earlier ones. Does something outlive a "
    "call: a global, a default argument, a class attribute or a cache?",
    "Remembers earlier calls",
)

Reasons = dict[str, Reason]  # by check id


class _Failed(NamedTuple):
    """A check that the student's code is to blame for."""

    id: str
    run: CheckRun
    failure: Failure


class Diagnoser:
    """Explains the failures of one submission. Close its session afterwards."""

    def __init__(self, assignment: Assignment, examiner: Examiner, session: Session) -> None:
        self._assignment, self._exercises = assignment, assignment.hand_in.exercises
        self._outline, self._submission = session.outline, session.submission
        self._workbench = Workbench(examiner, session, _SECONDS)

    def explain(self, runs: Sequence[CheckRun], faulty: list[str]) -> Reasons:
        """Return the reasons that can be found for one exercise's failures.

        `faulty` names the exercises that it builds on, and that are wrong in themselves.
        """
        failed = _failed(runs)
        found = {f.id: reason for f in failed if (reason := self._certain(f, faulty))}
        left = [f for f in failed if f.id not in found]
        if faulty:
            hint = f"This builds on {quoted(faulty)}, so start there."
            return found | {f.id: Reason(hint, builds_on=tuple(faulty)) for f in left}
        # What fails on other inputs is put down to the fault that the public ones show, if any.
        public = [f.id for f in failed if not f.run.secret]
        if left := [f for f in left if f.id in public or not public]:
            found |= self._inferred(runs, left)
        first = next((found[id] for id in public or found if id in found), None)
        return {f.id: first for f in failed if first and f.id not in public} | found

    def locate(self, runs: Sequence[CheckRun], reasons: Reasons) -> Reasons:
        """Add a line to the reasons that name a mistake without one, where it can be told.

        Call this once every exercise is explained, since it spends the steps that are left.
        """
        left = [f for f in _failed(runs) if f.id in reasons and not f.failure.place]
        left = [f for f in left if reasons[f.id].mistake and not reasons[f.id].place]
        if len({reasons[f.id] for f in left}) != 1 or not _is_editable(runs):
            return reasons
        place = self._faulty_line(runs, left)
        return reasons | {f.id: replace(reasons[f.id], place=place) for f in left}

    def _faulty_line(self, runs: Sequence[CheckRun], left: list[_Failed]) -> Place | None:
        """Return the exercise's only line, or else one where a single edit mends every check."""
        start = self._outline.places.get(runs[0].check.exercise)
        if start and (line := only_line(self._submission.files.get(start.path, ""), start.line)):
            return Place(start.path, line)
        with suppress(WorkbenchLost):
            until = min(self._workbench.steps + _LOCATING_STEPS, _STEPS)
            if repair := self._repair(runs, left, Allowance(until, _LOCATING_SECONDS), twice=False):
                return repair.place
        return None

    def _certain(self, failed: _Failed, faulty: list[str]) -> Reason | None:
        """Return a reason that the check itself or the exception gives beyond doubt."""
        failure, exercise = failed.failure, failed.run.check.exercise
        if failure.mistake or failure.hint:
            return Reason(failure.hint, failure.mistake)
        if not (failure.raised and (crash := self._crash(failure.raised))):
            return None
        rule, reason = crash
        if rule.broad or ((faulty or self._called_wrongly(failed)) and not rule.local):
            return None
        names = re.findall(r"\w+", (failure.raised.expression or failure.raised.text)[:500])
        for name, note in self._rebindings(exercise).items() if rule.name in _REBOUND else ():
            if name in names:
                return Reason(note, "Name given a second meaning")
        return reason

    def _inferred(self, runs: Sequence[CheckRun], left: list[_Failed]) -> Reasons:
        """Return reasons that come from comparing the code's results, or from editing it."""
        exercise = runs[0].check.exercise
        code, known = self._code(self._outline.places.get(exercise)), self._known(exercise)
        named = known.explain_all(runs) or known.explain_partial(runs)
        # An exception, or a probe's complaint, may have another cause than the one in the bank.
        if named and not all(f.failure.raised for f in left):
            return {f.id: named.get(f.id) or next(iter(named.values())) for f in left}
        if _is_editable(runs) and self._remembers(left[0].failure):
            return {f.id: _REMEMBERS for f in left}
        pair = known.explain_pair(runs)
        facts = {f.id: fact for f in left if (fact := named.get(f.id) or self._fact(f))}
        repair: Reason | None = None
        with suppress(WorkbenchLost):
            if _is_editable(runs):
                if all(f.run.status == "timed_out" for f in left) and (loop := self._loop(left)):
                    return {f.id: loop for f in left}
                repair = self._repair(runs, left, Allowance(_STEPS), twice=not (pair or named))
                if not repair and (loop := self._loop(left)):
                    facts |= {f.id: loop for f in left if f.run.status == "timed_out"}
        if repair:
            return {f.id: _joined(facts.get(f.id), repair, f.failure) for f in left}
        if pair:  # only now, since one fault is likelier than two that give the same numbers
            return {f.id: pair for f in left}
        found, unused = known.explain_some(runs), self._unused(exercise, code)
        for f in (f for f in left if f.id not in found):
            fact = facts.get(f.id)
            if f.run.status == "failed" and not f.failure.raised and not (fact and fact.mistake):
                fact = unused or fact
            if reason := fact or self._rebound_helper(exercise):
                found[f.id] = reason
        return found

    def _remembers(self, failure: Failure) -> bool:
        """Is a value wrong only because other calls came before it?"""
        has_one_answer = any(mismatch.expected is not None for mismatch in failure.mismatches[:1])
        if not (has_one_answer and failure.retry):
            return False
        return self._workbench.is_right_alone(failure.retry)

    def _known(self, exercise: str) -> KnownMistakes:
        code = self._code(self._outline.places.get(exercise))
        called = self._outline.calls.get(exercise, [])
        return KnownMistakes(self._assignment.recording, exercise, code, called)

    def _fact(self, failed: _Failed) -> Reason | None:
        """Return what the exception or the wrong value shows by itself."""
        failure = failed.failure
        if not failure.raised:
            return explain_mismatches(failure.mismatches) if failure.mismatches else None
        crash, call = self._crash(failure.raised), self._called_wrongly(failed)
        if crash and call:
            return replace(call, hint=f"{call.hint} {crash[1].hint}")
        return crash[1] if crash else call

    def _crash(self, raised: Raised) -> tuple[Rule, Reason] | None:
        places = dict.fromkeys(Place(frame.file, frame.line) for frame in raised.frames[-3:])
        return explain_crash(raised, "\n".join(map(self._code, places)))

    def _called_wrongly(self, failed: _Failed) -> Reason | None:
        """Point to the call, if the crash is inside another exercise."""
        check, raised = failed.run.check, failed.failure.raised
        frames = raised.frames[:60] if raised and failed.run.status == "crashed" else []
        for caller, frame in pairwise(frames):
            if frame.function in self._exercises and frame.function != check.exercise:
                hint = f"The crash is inside `{frame.function}`. Check what your call gives it."
                place = Place(caller.file, caller.line)
                return None if check.threshold else Reason(hint, "Wrong input to a call", place)
        return None

    def _loop(self, left: list[_Failed]) -> Reason | None:
        """Explain the first check that ran out of time."""
        retries = (f.failure.retry for f in left if f.run.status == "timed_out")
        if not (retry := next(retries, None)):
            return None
        loop = self._workbench.observe(retry.request).loop
        return explain_loop(loop) if loop else None

    def _repair(
        self, runs: Sequence[CheckRun], left: list[_Failed], allowance: Allowance, *, twice: bool
    ) -> Reason | None:
        """Return the edits that mend every check. One that mends only some is often a fluke."""
        # A failure on secret inputs has no request to retry, unless an example has replaced it.
        starts = sorted(
            (f for f in left if f.failure.retry), key=lambda f: f.run.status == "timed_out"
        )
        if not starts or self._workbench.steps >= allowance.until:
            return None
        start, ids = starts[0].run, {f.id for f in starts}
        shown = (run for run in runs if not (run.check.hidden or (run.secret and run.failure)))
        ids |= {run.check.id for run in shown}
        usable = [run for run in runs if run.check.id in ids]
        others = [name for name in self._exercises if name != start.check.exercise]
        known = self._known(start.check.exercise)
        repairs = Repairs(self._workbench, self._submission, usable, start, known, allowance)
        return repairs.find(others, twice=twice)

    def _unused(self, exercise: str, code: str) -> Reason | None:
        """Point out parameters that are named in the definition's header and nowhere else."""
        recording = self._assignment.recording
        header, _, body = code.partition(":\n")
        names = [
            name
            for name in (recording.needed.get(exercise, []) if recording and body else [])
            if re.search(rf"\b{name}\b", header) and not re.search(rf"\b{name}\b", body)
        ]
        hint = f"Your code never uses {quoted(names)}, which the right result depends on."
        return Reason(hint, "Unused argument") if names else None

    def _rebindings(self, exercise: str) -> dict[str, str]:
        """Return the outline's notes on names that have two meanings, by name."""
        notes = self._outline.rebound.get(exercise, [])[:20]
        return {note.split("`")[1].rpartition(".")[2]: note[:300] for note in notes if "`" in note}

    def _rebound_helper(self, exercise: str) -> Reason | None:
        """An exercise that is defined twice is usually a second attempt, so it is no reason."""
        exercises = {name.rpartition(".")[2] for name in self._exercises}
        notes = [note for name, note in self._rebindings(exercise).items() if name not in exercises]
        return Reason(notes[0]) if notes else None

    def _code(self, place: Place | None) -> str:
        if not place:
            return ""
        return definition_text(self._submission.files.get(place.path, ""), place.line)


def _failed(runs: Sequence[CheckRun]) -> list[_Failed]:
    return [
        _Failed(run.check.id, run, run.failure)
        for run in runs
        if run.failure and run.share < 1 and run.status in BLAMED
    ]


def _is_editable(runs: Sequence[CheckRun]) -> bool:
    """Can these checks be rerun on many edits, quickly and unattended?"""
    return not (runs[0].check.threshold or any(run.debugged for run in runs))


def _joined(fact: Reason | None, repair: Reason, failure: Failure) -> Reason:
    """An exception names a fault better than an edit does, and an edit better than a value."""
    if not fact:
        return repair
    best, other = (fact, repair) if failure.raised else (repair, fact)
    return Reason(f"{fact.hint} {repair.hint}", best.mistake or other.mistake, repair.place)
