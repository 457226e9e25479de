"""The `cfm` command. Each command imports what it needs when it runs, so that `--help` answers at once."""

import typer

from cfm_check.cli import user_code, worked_example

app = typer.Typer(
    help="Say whether flow-matching code is right, and how precise it is.",
    epilog="Exit status: 0 all held; 1 a check failed or stayed undecided; 2 the call was wrong.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(worked_example.app)
app.add_typer(user_code.app)
