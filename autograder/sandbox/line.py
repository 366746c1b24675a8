"""A sandbox's end of its connection to the judge, and its way to ask something in the middle of a
request, such as to step an environment that the judge holds."""

from dataclasses import dataclass
from io import RawIOBase

from autograder.sandbox.polling import Poller
from autograder.sandbox.wire import CHUNK, HEADER, SHORT, question

# In a sandbox, its streams. They have no buffers, which would slow every served step.
_incoming: RawIOBase
_outgoing: RawIOBase
_poller: Poller | None = None


@dataclass(frozen=True)
class Line:
    """Leads from a sandbox to one handler in the judge. `Student.serve` makes one."""

    number: int

    def ask(self, data: bytes) -> bytes:
        """Return the handler's answer. Only one thread may ask at a time."""
        send(question(self.number, data))
        if _poller and _poller.is_due():
            _poller.poll()
        return receive()


def connect(incoming: RawIOBase, outgoing: RawIOBase, *, polls: bool) -> None:
    """Talk to the judge over these streams."""
    global _incoming, _outgoing, _poller
    _incoming, _outgoing = incoming, outgoing
    _poller = Poller(incoming.fileno()) if polls else None


def send(data: bytes) -> None:
    """Send a message that has its header."""
    while data:
        data = data[_outgoing.write(data) :]


def receive() -> bytes:
    """Return the judge's message. It sends one at a time. Raises `EOFError` if it has hung up."""
    data = _read(SHORT)
    while len(data) < HEADER.size:
        data += _read(SHORT)
    missing = HEADER.size + HEADER.unpack_from(data)[0] - len(data)
    if not missing:
        return data[HEADER.size :]
    parts = [data[HEADER.size :]]
    while missing > 0:
        parts.append(_read(CHUNK))
        missing -= len(parts[-1])
    return b"".join(parts)


def _read(most: int) -> bytes:
    if not (data := _incoming.read(most)):
        raise EOFError
    return data
