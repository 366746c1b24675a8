"""The `rlgrade` command. Each command imports what it needs, so that --help is instant."""

import typer

from autograder.cli import authoring, grading
from autograder.report.command import run_command

app = typer.Typer(
    help="An auto-graded reinforcement-learning course.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for commands in (grading, authoring):
    app.add_typer(commands.app)


def main() -> None:
    run_command(app, "rlgrade")
