"""The judge's handle on a sandbox in which a submission's functions can be changed and rerun."""

import pickle
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec

from autograder.checks.failure import Failure, Retry
from autograder.checks.marks import Check
from autograder.errors import Held
from autograder.judge.examiner import CheckRun, Examiner
from autograder.sandbox import wire
from autograder.sandbox.editor import Observation, Screened
from autograder.sandbox.host import Sandbox, Stopped
from autograder.sandbox.session import Session
from autograder.source.edits import Kind

T = TypeVar("T")

# Work is counted in the steps of `sandbox.meter`, each of which takes about a microsecond.
_CHECK_STEPS = 150_000  # the most for one request of a check
_OBSERVED_STEPS = 60_000
_BATCH_STEPS = 15_000
_JUDGE_STEPS = 400  # charged for the judge's own work on a request
_REPLY_STEPS = 80  # and on one screened reply
_SECONDS = 3  # for one request, since steps do not count the size of an array


class WorkbenchLost(Exception):
    """The sandbox was lost, or its replies make no sense."""


class Site(NamedTuple):
    """Where an edit is, and what kind of thing it changes."""

    place: wire.Place
    kind: Kind


class Allowance(NamedTuple):
    """How far a search for edits may go."""

    until: int  # it stops when `Workbench.steps` reaches this
    batch_seconds: float = _SECONDS  # or when one batch of edits takes longer


class Workbench:
    """Runs checks on edits of a submission. They end if its code takes `seconds` in all."""

    def __init__(self, examiner: Examiner, session: Session, seconds: float) -> None:
        self._examiner, self._session, self._seconds = examiner, session, seconds
        self._sandbox: Sandbox | None = None
        self._sandbox_steps = self._judge_steps = 0
        self._deadline = 0.0  # for `Sandbox.spent`

    @property
    def steps(self) -> int:
        """The work done so far."""
        return self._sandbox_steps + self._judge_steps

    def restart(self) -> None:
        """Carry on in a new sandbox, after `WorkbenchLost`."""
        self._session.close()
        self._sandbox, self._sandbox_steps, self._judge_steps = None, 0, self.steps

    def is_right_alone(self, retry: Retry) -> bool:
        """Does a request that failed get the right reply, as the first that a new sandbox sees?"""
        if self._sandbox:
            self._seconds = self._deadline - self._sandbox.spent
        if self._seconds <= 0 or not retry.compare:
            return False
        self.restart()
        try:
            reply = self._session.sandbox().ask(retry.request, _SECONDS)
            if isinstance(reply, wire.Value):
                retry.compare(reply.value)
        except (Stopped, Held, Failure):
            return False
        return isinstance(reply, wire.Value)

    def observe(self, request: wire.Run, edits: Sequence[int] = ()) -> Observation:
        """Watch the code run a request. `list_edits` and `screen` build on what is seen."""
        self.apply(edits)
        return self._ask(
            Observation, "observe", request=pickle.dumps(request), limit=_OBSERVED_STEPS
        )

    def list_edits(self, others: list[str]) -> list[Site]:
        """Return the edits of the code that was observed, leaving the exercises `others` alone."""
        return self._ask(list[Site], "list_edits", others=others)

    def screen(
        self, request: wire.Run, edits: range, kept: Sequence[int], limit: int, allowance: Allowance
    ) -> Iterator[tuple[int, Any]]:
        """Yield each edit that changes the reply to a request, with that reply.

        Each is made on top of `kept`, and gets `limit` steps.
        """
        until, seconds = allowance
        options: dict[str, Any] = {
            "request": pickle.dumps(request),
            "kept": list(kept),
            "limit": limit,
        }
        while edits and self.steps < until:
            batch = self._ask(
                Screened, "screen", seconds, numbers=edits, budget=_BATCH_STEPS, **options
            )
            self._sandbox_steps += max(batch.steps, 0)
            self._judge_steps += _JUDGE_STEPS
            for number, data in batch.replies:
                self._judge_steps += _REPLY_STEPS
                try:
                    message = wire.decode(data)
                except wire.Malformed:
                    raise WorkbenchLost from None
                if self.steps >= until + _BATCH_STEPS:
                    return
                if number in edits and isinstance(message, wire.Value):
                    yield number, message.value
            edits = edits[max(batch.tried, 1) :]

    def apply(self, edits: Sequence[int]) -> None:
        """Leave only these edits in place."""
        steps = self._ask(int, "apply", numbers=list(edits), limit=_CHECK_STEPS)
        self._sandbox_steps = max(steps, self._sandbox_steps)

    def rewrite(self, exercise: str, definition: str) -> None:
        """Leave only this other definition of an exercise in place."""
        self.apply([])
        self._ask(None, "rewrite", exercise=exercise, text=definition)

    def run(self, check: Check, inputs: tuple[str | None, int] = (None, 0)) -> CheckRun:
        """Run a check on the code as it stands. `inputs` are as in `Failure.inputs`."""
        run = self._examiner.glance(check, self._session, *inputs)
        self._judge_steps += _JUDGE_STEPS * (1 + run.requests)
        if not (self._sandbox and self._sandbox.alive):
            raise WorkbenchLost
        return run

    def _ask(self, kind: type[T] | None, method: str, seconds: float = _SECONDS, **args: Any) -> T:
        try:
            if not self._sandbox:
                self._sandbox = self._session.sandbox()
                self._deadline = self._sandbox.spent + self._seconds
                self._ask(None, "open", files=list(self._session.submission.files))
            if not self._sandbox.alive or self._sandbox.spent > self._deadline:
                raise WorkbenchLost
            request = wire.Run("editor", {"method": method, "args": args}, 0)
            reply = self._sandbox.ask(request, seconds)
            if not isinstance(reply, wire.Value):
                raise WorkbenchLost(reply)
            value: T = msgspec.convert(reply.value, kind)
        except (Stopped, Held, msgspec.ValidationError) as error:
            raise WorkbenchLost from error
        return value
