"""Looks for one or two small edits of a student's own code that make it pass."""

from collections.abc import Iterator, Sequence

from autograder.checks.failure import Failure
from autograder.judge.diagnosis.known import KnownMistakes
from autograder.judge.diagnosis.reason import Reason
from autograder.judge.diagnosis.workbench import Allowance, Site, Workbench
from autograder.judge.examiner import CheckRun
from autograder.model import Submission
from autograder.source.edits import Kind

_FIRST_SHARE = 0.7  # of the steps, for single edits once there is a lead to follow
_LEADS = 2
_LEAST_LIMIT = 6_000  # steps for an edit, before it is taken to be endless

# What to look at. None of these gives the edit away.
_LOOK_AT: dict[Kind, str] = {
    "operator": "Check its signs and operators against the formula.",
    "condition": "Check its condition: when exactly should it be true?",
    "function": "Check that each function which it calls is the one that you mean.",
    "axis": "Check which axis it works along, and what shape that leaves.",
    "number": "Check its numbers, indices and bounds: is one off, or fixed where it should vary?",
    "statement": "Ask whether the task calls for this line at all.",
    "placement": "The line itself can stay, but it runs at the wrong moment. Check its place "
    "among the other lines, and its indentation.",
    "in place": "Check whether it changes an existing object, shares one or makes a new one.",
    "order": "Check the order of its parts, and its brackets.",
    "variable": "Check that each of its variables is the one that you mean.",
    "unlikely variable": "Check each of its variables and terms against the formula.",
    "exchange": "From there on, two of the arguments have each other's roles.",
    "gradient": "Check which of its values should carry a gradient.",
    "extra": "Check whether it does something that the task does not ask for.",
    "sign": "Check the sign of what it computes.",
    "flag": "Check which true-or-false flags should have a say in it, and which way round.",
    "shape": "Check the shapes that meet in it.",
    "missing": "Check whether a step of the calculation is missing from it.",
    "factor": "Check whether a factor is missing from it.",
}
# Other edits show what the fault is: its name, and what the line does as it stands.
_SHOWN: dict[Kind, tuple[str, str]] = {
    "lost line": (
        "Rest of a formula lost",
        "It is a statement of its own, whose result goes nowhere. Python reads on to the next "
        "line only inside brackets.",
    ),
    "discarded": ("Result thrown away", "Its call returns a new value, which nothing keeps."),
    "shared": ("Two names for one object", "Its names all refer to one object."),
    "overwrite": ("Earlier value overwritten", "It throws away what was stored there before."),
    "early exit": ("Loop left too early", "It skips work that still counts."),
    "before loop": (
        "Carried between rounds of a loop",
        "It runs once, so each round of the loop below goes on from what the last one left.",
    ),
    "in loop": (
        "Repeated in every round of a loop",
        "It runs in every round of its loop. How often does the task need it?",
    ),
    "after loop": (
        "Only the last round counts",
        "It runs once the loop above has ended, so it sees the last round alone.",
    ),
}


class Repairs:
    """The search for one exercise. `runs` are its unit checks, and `failed` the one to start on."""

    def __init__(
        self,
        workbench: Workbench,
        submission: Submission,
        runs: Sequence[CheckRun],
        failed: CheckRun,
        known: KnownMistakes,
        allowance: Allowance,
    ) -> None:
        self._workbench, self._submission, self._known = workbench, submission, known
        self._allowance = allowance
        self._runs = sorted(runs, key=lambda run: (run is not failed, not run.failure))
        self._sites: list[Site] = []
        self._leads: list[int] = []  # edits that mend a check, or leave only a known mistake
        self._mended_first = False  # has an edit mended the first failed check alone?

    def find(self, others: list[str], *, twice: bool) -> Reason | None:
        """Return where an edit makes every check pass or, with `twice`, where two do.

        The exercises in `others` are left alone.
        """
        workbench, failed, until = self._workbench, self._runs[0], self._allowance.until
        assert failed.failure and failed.failure.retry
        steps = workbench.observe(failed.failure.retry.request).steps
        self._sites = workbench.list_edits(others)
        enough = until - (until - workbench.steps) * (1 - _FIRST_SHARE)
        for edit in self._promising(failed, [], steps):
            if edit is not None and self._mends([edit]):
                return self._one(edit)
            if self._leads and workbench.steps > enough:
                break
        for lead in self._leads[:_LEADS] if twice else []:
            if workbench.steps < until and (reason := self._follow(lead)):
                return reason
        return None

    def _promising(self, failed: CheckRun, kept: list[int], steps: int) -> Iterator[int | None]:
        """Yield each edit that may get past the failed request, and None for each that does not."""
        assert failed.failure and failed.failure.retry
        retry, edits = failed.failure.retry, range(len(self._sites))
        limit = _LEAST_LIMIT if failed.status == "timed_out" else max(_LEAST_LIMIT, 3 * steps)
        for edit, value in self._workbench.screen(
            retry.request, edits, kept, limit, self._allowance
        ):
            try:
                if retry.compare:
                    retry.compare(value)
            except Failure as failure:
                wanted = not kept and len(self._leads) < _LEADS and failure.evidence
                if wanted and self._known.resembles(failed.check.id, wanted):
                    self._leads.append(edit)
                yield None
            else:
                yield edit

    def _rerun(self, edits: list[int]) -> Iterator[CheckRun]:
        self._workbench.apply(edits)
        for run in self._runs:
            inputs = run.failure.inputs if run.failure else (None, 0)
            yield self._workbench.run(run.check, inputs)

    def _mends(self, edits: list[int]) -> bool:
        """Do all the checks pass? If only the first that failed now does, note a lead."""
        for number, (before, after) in enumerate(zip(self._runs, self._rerun(edits), strict=True)):
            if after.failure:
                if number and before.failure and len(edits) == 1 and not self._mended_first:
                    self._leads.insert(0, edits[0])
                    self._mended_first = True
                return False
        return True

    def _follow(self, lead: int) -> Reason | None:
        """Look for a second edit that finishes what the first began."""
        reruns = list(self._rerun([lead]))
        failed = next((run for run in reruns if run.failure), None)
        if not (failed and failed.failure and failed.failure.retry):
            return None
        known = next(iter(self._known.explain_all(reruns).values()), None)
        steps = self._workbench.observe(failed.failure.retry.request, [lead]).steps
        for edit in self._promising(failed, [lead], steps):
            if edit is not None and self._mends([lead, edit]):
                if self._mends([edit]):
                    return self._one(edit)
                return self._two(self._sites[lead], self._sites[edit], known)
        return None

    def _one(self, edit: int) -> Reason:
        place, kind = self._sites[edit]
        mistake, words = _told(kind)
        hint = f"One small change at the marked line makes the checks pass. {words}"
        return Reason(hint, mistake, place)

    def _two(self, first: Site, second: Site, known: Reason | None) -> Reason:
        """`known` is the mistake that is left once the first edit is made."""
        where = (
            "the same line"
            if first.place == second.place
            else self._submission.place(*second.place)
        )
        hint = (
            "Two small changes make the checks pass. "
            f"(1) One is at the marked line. {_told(first.kind)[1]} "
            f"(2) The other is at {where}. {known.hint if known else _told(second.kind)[1]}"
        )
        return Reason(hint, known.mistake if known else "", first.place)


def _told(kind: Kind) -> tuple[str, str]:
    """Return the name of the mistake that an edit mends, or "", and a sentence on its line."""
    return _SHOWN.get(kind) or ("", _LOOK_AT[kind])
