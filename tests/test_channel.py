"""Both ends of the connection to a sandbox, in this process."""

import io
import socket
import threading
from contextlib import closing

import pytest

from autograder.sandbox import line, wire
from autograder.sandbox.channel import Channel

SIZES = [0, 1, wire.SHORT - 5, wire.SHORT - 4, wire.SHORT - 3, wire.CHUNK, 1_000_000]


class Trickle(io.RawIOBase):
    """A stream that moves at most `most` bytes at a time."""

    def __init__(self, stream, most):
        self._stream, self._most, self.fileno = stream, most, stream.fileno

    def read(self, size):
        return self._stream.read(min(size, self._most))

    def write(self, data):
        return self._stream.write(data[: self._most])

    def close(self):
        self._stream.close()


@pytest.fixture
def connect(monkeypatch):
    ours, theirs = socket.socketpair()
    ours.setblocking(False)

    def streams(end, most):
        return [Trickle(end.makefile(mode, 0), most) for mode in ("rb", "wb")]

    def connected(most=2**30):
        for name, stream in zip(("_incoming", "_outgoing"), streams(theirs, most), strict=True):
            monkeypatch.setattr(line, name, stream, raising=False)
        return closing(Channel(*streams(ours, most)))

    with ours, theirs:
        yield connected


@pytest.mark.parametrize(("most", "sizes"), [(2**30, SIZES), (1, SIZES[:5]), (5, SIZES[:5])])
def test_questions_and_answers_arrive_whole_however_they_are_cut(connect, most, sizes):
    questions, answers = [bytes(n % 251 for n in range(size)) for size in sizes], []

    def sandbox():
        answers.extend(map(line.Line(7).ask, questions))
        line.send(wire.framed(wire.encode(wire.Finished())))

    with connect(most) as channel:
        threading.Thread(target=sandbox, daemon=True).start()
        while (message := channel.receive(wire.MAX_REPLY, 1)) != wire.Finished():
            if message is not None:
                assert message[0] == 7
                channel.send(message[:0:-1])
    assert answers == [question[::-1] for question in questions]


def test_a_question_is_refused_while_the_last_answer_is_unread(connect):
    with connect() as channel:
        channel.send(bytes(10_000_000))
        line.send(wire.question(0, b"more"))
        with pytest.raises(wire.Malformed):
            channel.receive(wire.MAX_REPLY, 1)
