"""The three report files, each replaced whole or not at all."""

import os
import tempfile
from pathlib import Path

from cfm_check.errors import BadCall
from cfm_check.interrupts import uninterrupted
from cfm_check.render import html, markdown
from cfm_check.report import Report

RENDERERS = {
    "verification.json": Report.to_json,
    "verification.md": markdown.document,
    "verification.html": html.page,
}


def require_writable(folder: Path) -> None:
    """Raise a `BadCall` if `write` would fail there. Nothing is left behind, not even the folder."""
    try:
        nearest = next(place for place in (folder, *folder.parents) if place.exists() or place.is_symlink())
        if not nearest.is_dir():
            raise _refusal(folder, f"{nearest} is not a folder")
        tempfile.TemporaryFile(dir=nearest).close()
        for name in RENDERERS:
            if (folder / name).is_dir():
                raise _refusal(folder, f"{name} is a folder")
    except OSError as error:
        raise _refusal(folder, error.strerror) from error


def write(report: Report, folder: Path) -> None:
    """Draft all three files beside their places, and only then move them in."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".verification-", dir=folder) as drafts:
            for name, render in RENDERERS.items():
                # A file name that is not UTF-8 reaches us with lone surrogates, which UTF-8 cannot hold.
                Path(drafts, name).write_bytes(f"{render(report)}\n".encode(errors="backslashreplace"))
            with uninterrupted():
                for name in RENDERERS:
                    os.replace(Path(drafts, name), folder / name)
    except OSError as error:
        raise _refusal(folder, error.strerror) from error


def _refusal(folder: Path, reason: str | None) -> BadCall:
    return BadCall(f"cannot write reports to {folder}: {reason}")
