"""The reply decoder and the reply's methods, on anything that a sandbox could send."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from msgspec import msgpack

from autograder.checks.failure import Failure
from autograder.checks.reply import Call, Reply
from autograder.sandbox import wire

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
some_arrays = arrays(
    st.sampled_from([bool, np.int8, np.uint32, np.int64, np.float32, np.float64]),
    array_shapes(min_side=0, max_side=4),
)
leaves = (
    st.none() | st.booleans() | st.integers(-(2**63), 2**64 - 1) | st.floats() | st.text(max_size=5)
)
values = st.recursive(
    leaves | some_arrays | st.binary(max_size=3) | st.builds(object),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text("ab", max_size=1), inner),
    max_leaves=8,
)


def through_the_wire(value):
    return wire.decode(wire.encode(wire.Value(value))).value


@seeded
@given(some_arrays)
def test_arrays_arrive_whole(array):
    arrived = through_the_wire(array)
    assert arrived.shape == array.shape
    np.testing.assert_array_equal(arrived, array)


@seeded
@given(values, st.integers(0, 200), st.binary(max_size=4), st.integers(0, 4))
def test_damage_gives_a_message_or_is_refused(value, start, junk, cut):
    data = wire.encode(wire.Value(value))
    start %= len(data)
    with suppress(wire.Malformed):
        assert isinstance(wire.decode(data[:start] + junk + data[start + cut :]), wire.Message)


@pytest.mark.parametrize(
    "array",
    [
        ("O", [1], b"12345678"),
        ("f", [0, 10**15], b""),
        ("f", [3], b""),
        ("f", [1] * 99, b"12345678"),
    ],
)
def test_impossible_arrays_are_refused(array):
    with pytest.raises(wire.Malformed):
        through_the_wire(msgpack.Ext(1, msgpack.encode(array)))


def test_deep_nesting_is_refused():
    with pytest.raises(wire.Malformed):
        wire.decode(wire.encode(wire.Value(0))[:-1] + b"\x91" * 100_000 + b"\x00")


@seeded
@given(values)
def test_no_value_can_break_a_check_or_pass_it(value):
    reply = Reply(through_the_wire(value), Call(0, {}, str, dict))
    for use in (
        lambda: reply.array((None, 2)),
        lambda: reply.choices((2,), 3),
        lambda: [part.number() for part in reply],
        lambda: [reply[key].array() for key in reply.keys()],  # noqa: SIM118
        lambda: reply.unpack("a", "b"),
    ):
        with suppress(Failure):
            use()
    for expected in (0.7319, [0.7319, 2], {"a": 0.7319}, "0.7319"):
        with pytest.raises(Failure):
            reply.equals(expected)


def test_a_fair_coin_passes_and_a_bent_one_fails():
    reply, rng = Reply(None, Call(0, {}, str, dict)), np.random.default_rng(0)
    for _ in range(500):
        reply.distributed(rng.random(2000) < 0.5, [0.5, 0.5], "sides")
    with pytest.raises(Failure):
        reply.distributed(rng.random(2000) < 0.62, [0.5, 0.5], "sides")
    with pytest.raises(Failure):
        reply.distributed([0] * 1999 + [1], [1, 0], "sides")
