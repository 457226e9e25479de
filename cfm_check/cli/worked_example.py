"""The commands that check the worked example's formulas, ours or a user's."""

import typer

app = typer.Typer()
