"""Waits for a served step without going to sleep, where a core can be spared for that.

Waking a process costs more than a step of CartPole does.
"""

from select import select
from time import perf_counter

PATIENCE = 150e-6  # seconds to stay awake for
MISS, MOST_MISSED = 8, 200  # a wait in vain adds the first to a tally, and a good one takes 1 off
REST = 5000  # turns without polling, once that tally has passed the second


class Poller:
    """Polls one stream, and rests for a while when its data keep coming too late.

    That happens with a slow agent, a slow environment or a busy machine.
    """

    def __init__(self, stream: int) -> None:
        self._streams = [stream]
        self._missed = self._rest = 0

    def is_due(self) -> bool:
        """Count a turn, and return whether to poll in it."""
        if self._rest:
            self._rest -= 1
            return False
        return True

    def poll(self) -> bool:
        """Return True as soon as there is something to read, or False after `PATIENCE`."""
        deadline = perf_counter() + PATIENCE
        while not select(self._streams, (), (), 0)[0]:
            if perf_counter() > deadline:
                self._missed += MISS
                if self._missed > MOST_MISSED:
                    self._missed, self._rest = 0, REST
                return False
        if self._missed:
            self._missed -= 1
        return True
