"""What came back from a sandbox, and the ways to judge it.

A reply may hold anything. Every method fails the check, rather than raising some other
exception, when the value is not what it needs.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from autograder.checks.failure import Evidence, Failure
from autograder.checks.show import show

Shape = tuple[int | None, ...]
FALSE_ALARM = 1e-10  # the most often that a right answer fails one frequency of `distributed`
_MAX_EVIDENCE = 64


@dataclass
class Call:
    """One request to the student's code."""

    number: int
    args: dict[str, Any]
    given: Callable[[], str]
    reference: Callable[[], Any]
    frequencies: int = 0  # how many were tested
    cases: list[Evidence] | None = None  # if set, `equals` notes its outcome here and never fails


@dataclass(frozen=True)
class Reply:
    """A result, or a part of one."""

    _value: Any
    _call: Call
    _path: tuple[str | int, ...] = ()
    _label: str = ""

    def __getitem__(self, key: str | int) -> "Reply":
        """Return a part, by position or by name."""
        value = self._value
        if isinstance(key, int):
            if key >= len(self):
                self._fail(f"at least {key + 1} items", _described(value))
        elif not isinstance(value, dict) or key not in value:
            self._fail(f"a result with the part {key!r}", _described(value))
        label = key if isinstance(key, str) and key != "value" else self._label
        return Reply(value[key], self._call, (*self._path, key), label)

    def __len__(self) -> int:
        if not isinstance(self._value, list | np.ndarray) or getattr(self._value, "ndim", 1) == 0:
            self._fail("a sequence", _described(self._value))
        return len(self._value)

    def __iter__(self) -> Iterator["Reply"]:
        return (self[index] for index in range(len(self)))

    def unpack(self, *labels: str) -> list["Reply"]:
        """Return the parts of a tuple, named for messages: `unpack("values", "policy")`."""
        if not isinstance(self._value, list | np.ndarray) or len(self) != len(labels):
            self._fail(f"({', '.join(labels)})", _described(self._value))
        return [replace(part, _label=label) for part, label in zip(self, labels, strict=True)]

    def keys(self) -> list[Any]:
        """Return the keys of a dict."""
        if not isinstance(self._value, dict):
            self._fail("a dict", _described(self._value))
        return list(self._value)

    @property
    def reference(self) -> "Reply":
        """The same part of the reference's reply to the same request."""
        value = self._call.reference()
        for key in self._path:
            value = value[key]
        return replace(self, _value=value)

    def array(self, shape: Shape | None = None, *, ints: bool = False) -> NDArray[Any]:
        """Return the value as finite numbers. None in `shape` allows any size."""
        array = self._numbers(shape, ints)
        if not np.isfinite(array).all():
            self._fail("finite numbers", show(array), array)
        return array

    def number(self) -> float:
        return float(self.array(()))

    def choices(self, shape: Shape, count: int) -> NDArray[np.int64]:
        """Return the value as ints below `count`, such as actions."""
        array = self.array(shape, ints=True)
        if (outside := array[(array < 0) | (array >= count)]).size:
            self._fail(f"ints from 0 to {count - 1}", show(outside[0]))
        return array

    def equals(self, expected: Any, *, tol: float = 1e-4, ints: bool = False) -> None:
        """Require this shape, and these numbers to within `tol` times 1 + |expected|.

        A dict is compared part by part, and a string exactly.
        """
        if (cases := self._call.cases) is None:
            return self._equals(expected, tol, ints)
        try:
            self._equals(expected, tol, ints)
            cases.append(Evidence("passed"))
        except Failure as failure:
            cases.append(failure.evidence or Evidence("failed"))

    def _equals(self, expected: Any, tol: float, ints: bool) -> None:
        if isinstance(expected, dict):
            parts = {key: self[key] for key in expected}
            try:
                for key, part in parts.items():
                    part._equals(expected[key], tol, ints)
            except Failure as failure:  # the other parts help to tell mistakes apart
                arrays = (_as_array(part._value) for part in parts.values())
                assert failure.evidence
                failure.evidence.numbers += [x for a in arrays if a is not None for x in _sample(a)]
                raise
        elif isinstance(expected, str):
            same = isinstance(self._value, str) and self._value == expected
            self.require(same, expected, self._value if isinstance(self._value, str) else None)
        else:
            self._compare(np.asarray(expected), tol, ints)

    def like_reference(self, *, tol: float = 1e-4, ints: bool = False) -> None:
        """Require what the reference returns for the same request."""
        self.equals(self.reference._value, tol=tol, ints=ints)

    def require(
        self, condition: object, expected: str, got: str | None = None, clue: ArrayLike = ()
    ) -> None:
        """Require anything else. `clue` holds numbers that tell one mistake from another."""
        if not condition:
            self._fail(expected, show(self._value) if got is None else got, clue)

    def distributed(self, samples: ArrayLike, probabilities: ArrayLike, what: str) -> None:
        """Require that independent draws of 0, 1, ... are as frequent as `probabilities` says.

        By Chernoff's bound, a right frequency f of n draws has n KL(f || p) > t with probability
        at most 2 exp(-t).
        """
        p = np.asarray(probabilities, float)
        drawn = np.asarray(samples, int).ravel()
        f = np.bincount(drawn, minlength=len(p)) / len(drawn)
        self._call.frequencies += len(p)
        with np.errstate(all="ignore"):
            terms = [np.where(a > 0, a * np.log(a / b), 0) for a, b in ((f, p), (1 - f, 1 - p))]
        if (len(drawn) * (terms[0] + terms[1]) > math.log(2 / FALSE_ALARM)).any():
            got = f"{show(f.round(3))} in {len(drawn):,} draws"
            # Two runs of one mistake differ by sqrt(1 / 2n) at most, as a standard deviation.
            self._fail(f"{what} about {show(p.round(3))}", got, f, 2 / math.sqrt(len(drawn)))

    def _numbers(self, shape: Shape | None, ints: bool, wanted: str = "") -> NDArray[Any]:
        array = _as_array(self._value)
        if array is None:
            ragged = [-2] if not wanted and _is_numeric(self._value) else []
            self._fail(wanted or ("ints" if ints else "numbers"), _described(self._value), ragged)
        # Choices are often random, so their form must stand for them as evidence.
        chosen = not wanted and (ints or array.dtype.kind == "i")
        if shape is not None and not _fits(array.shape, shape):
            wanted = f"{_shape(shape)}: {wanted}" if wanted else _shape(shape)
            self._fail(
                wanted,
                f"{_shape(array.shape)}: {show(array)}",
                [-1, *array.shape] if chosen else array,
            )
        if ints and array.size and array.dtype.kind not in "iu":
            clue = [np.array_equal(array, array.round())] if chosen else array
            self._fail(f"ints: {wanted}" if wanted else "ints", show(array), clue)
        return array

    def _compare(self, expected: NDArray[Any], tol: float, ints: bool) -> None:
        got = _as_array(self._value)
        if got is None or got.shape != expected.shape or ints:
            got = self._numbers(expected.shape, ints, show(expected))
        wrong = ~np.isclose(got, expected, tol, tol)
        if not wrong.any():
            return
        if expected.size <= 12:
            self._fail(show(expected), show(got), got)
        first = tuple(np.argwhere(wrong)[0].tolist())
        where = f"at {list(first)}"
        others = f" ({wrong.sum()} of {wrong.size} entries differ)"
        self._fail(f"{show(expected[first])} {where}", f"{show(got[first])} {where}{others}", got)

    def _fail(self, expected: str, got: str, clue: ArrayLike = (), slack: float = 1e-3) -> NoReturn:
        label = f"{self._label}: " if self._label else ""
        rows = {"given": self._call.given(), "expected": label + expected, "got": label + got}
        numbers = np.asarray(clue, float)
        # With no numbers to tell failures apart, the words must.
        key = f"{self._call.number} {self._path} {numbers.shape if numbers.size else got}"
        raise Failure(rows, evidence=Evidence(key, _sample(numbers), slack))


def _sample(array: NDArray[Any]) -> list[float]:
    return [float(x) for x in array.ravel()[:: array.size // _MAX_EVIDENCE + 1]]


def _is_numeric(value: Any, depth: int = 0) -> bool:
    if isinstance(value, list):
        return depth < 8 and all(_is_numeric(item, depth + 1) for item in value)
    return isinstance(value, int | float | np.ndarray | np.number | np.bool_)


def _as_array(value: Any) -> NDArray[Any] | None:
    try:
        array = np.asarray(value) if _is_numeric(value) else None
    except ValueError:  # ragged
        return None
    return array if array is not None and array.dtype.kind in "biuf" else None


def _fits(got: tuple[int, ...], shape: Shape) -> bool:
    return len(got) == len(shape) and all(b in (a, None) for a, b in zip(got, shape, strict=True))


def _shape(shape: Shape) -> str:
    return f"shape {shape}".replace("None", "any") if shape else "one number"


def _described(value: Any) -> str:
    return "None (is a return missing?)" if value is None else show(value)
