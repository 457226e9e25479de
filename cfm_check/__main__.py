"""`python -m cfm_check` is the `cfm` command."""

from cfm_check.cli import app

if __name__ == "__main__":
    app(prog_name="cfm")
