"""The commands that check a user's path, sampler, conversion or likelihood."""

import typer

app = typer.Typer()
