"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Name = Annotated[str, Argument(metavar="ASSIGNMENT", help="A bare name, such as dqn.")]
AnyName = Annotated[
    str | None, Argument(metavar="[ASSIGNMENT]", help="One assignment, or else all.")
]
CourseFolder = Annotated[
    Path | None,
    Option("--course", metavar="DIR", help="A course of your own, not the built-in one."),
]
Only = Annotated[
    list[str] | None, Option("--only", "-k", metavar="EXERCISE", help="Just this exercise.")
]
Workers = Annotated[
    int, Option(min=0, show_default=False, help="Processes; by default one per core.")
]
SecretSeed = Annotated[
    str | None, Option(help="Decides the hidden inputs. By default, it comes from the solution.")
]
