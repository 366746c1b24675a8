"""The judge's end of its connection to a sandbox."""

from io import RawIOBase
from select import select

from autograder.sandbox import wire
from autograder.sandbox.wire import CHUNK, HEADER, QUESTION, SHORT


class Channel:
    """Sends and receives whole messages, and never waits for longer than it is told to.

    It owns two streams that do not block. Every served step passes through here, so keep it short.
    """

    def __init__(self, incoming: RawIOBase, outgoing: RawIOBase) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._to_read, self._to_write = [incoming.fileno()], [outgoing.fileno()]
        self._unsent, self._received = bytearray(), bytearray()

    def fileno(self) -> int:
        return self._incoming.fileno()

    def send(self, data: bytes) -> None:
        """Send a message. What does not fit now is sent during `receive`."""
        message = wire.framed(data)
        sent = 0 if self._unsent else self._outgoing.write(message) or 0
        if sent < len(message):
            self._unsent += memoryview(message)[sent:]

    def receive(
        self, longest: int, seconds: float, *, readable: bool = False
    ) -> wire.Message | bytes | None:
        """Return the next message, or None if it has not come whole. A question is left as bytes.

        `readable` says that data are known to be waiting. Raises `wire.Malformed` for a message of
        over `longest` bytes.
        """
        if self._received and (message := self._take(longest)) is not None:
            return message
        if not readable:
            readable, writable = self._ready(seconds)
            if writable:
                del self._unsent[: self._outgoing.write(self._unsent) or 0]
        data = self._incoming.read(CHUNK if self._received else SHORT) if readable else None
        if data is None:
            return None
        if not data:
            raise ConnectionResetError
        is_one_question = data.startswith(HEADER.pack(QUESTION + len(data) - HEADER.size))
        if is_one_question and not (self._received or self._unsent):
            return data[HEADER.size :]
        self._received += data
        return self._take(longest)

    def awaits_judge(self) -> bool:
        """Might the sandbox be asleep only because the judge has yet to send or read a message?"""
        readable, writable = self._ready(0)
        if len(self._received) < HEADER.size:
            return readable or writable
        (length,) = HEADER.unpack_from(self._received)
        beyond = len(self._received) - HEADER.size - length % QUESTION
        return beyond == 0 or (beyond < 0 and readable)

    def close(self) -> None:
        self._incoming.close()
        self._outgoing.close()

    def _ready(self, seconds: float) -> tuple[bool, bool]:
        """Wait until there is something to read, or room for what is unsent. Return which."""
        ready = select(self._to_read, self._to_write if self._unsent else (), (), seconds)
        return bool(ready[0]), bool(ready[1])

    def _take(self, longest: int) -> wire.Message | bytes | None:
        received, start = self._received, HEADER.size
        if len(received) < start:
            return None
        is_question, size = divmod(HEADER.unpack_from(received)[0], QUESTION)
        if size > longest or (is_question and self._unsent):  # it has not read the last answer
            raise wire.Malformed
        if len(received) < start + size:
            return None
        data = bytes(received[start : start + size])
        del received[: start + size]
        return data if is_question else wire.decode(data)
