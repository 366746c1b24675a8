"""How a command line ends when something is wrong."""

import sys
from collections.abc import Callable

from autograder.errors import UserError


def run_command(command: Callable[[], object], name: str) -> None:
    """Run a command line. An error that a person can fix ends it with one line and status 2."""
    try:
        command()
    except (UserError, OSError) as error:
        from autograder.report.text import inert

        print(f"{name}: {' '.join(inert(str(error)).split())}", file=sys.stderr)
        sys.exit(2)
