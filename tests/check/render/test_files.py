"""Reports are replaced whole or not at all."""

import errno
import os
import signal

import pytest

from cfm_check import Check, Report
from cfm_check.errors import BadCall
from cfm_check.render import files

OLD, NEW = (Report(name, (Check("a", "path", "passed"),)) for name in ("older", "newer"))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("error", "seen"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "full"), BadCall)]
)
def test_trouble_with_the_last_file_leaves_all_three_as_they_were(tmp_path, monkeypatch, error, seen):
    def fail(report):
        raise error

    files.write(OLD, tmp_path)
    before = contents(tmp_path)
    monkeypatch.setitem(files.RENDERERS, "verification.html", fail)
    with pytest.raises(seen):
        files.write(NEW, tmp_path)
    assert contents(tmp_path) == before


def test_ctrl_c_cannot_leave_a_mix_of_old_and_new(tmp_path, monkeypatch):
    files.write(OLD, tmp_path)
    move = os.replace
    monkeypatch.setattr(os, "replace", lambda *paths: (move(*paths), signal.raise_signal(signal.SIGINT)))
    files.write(NEW, tmp_path)
    assert [b"newer" in text for text in contents(tmp_path).values()] == [True] * 3


@pytest.mark.parametrize("out", ["file", "file/below", "taken", "dangling", "x" * 300])
def test_an_impossible_folder_is_refused(tmp_path, out):
    (tmp_path / "file").touch()
    (tmp_path / "taken/verification.md").mkdir(parents=True)
    (tmp_path / "dangling").symlink_to("nowhere")
    with pytest.raises(BadCall, match="cannot write reports to"):
        files.require_writable(tmp_path / out)


def test_asking_leaves_nothing_behind(tmp_path):
    files.require_writable(tmp_path / "new/deep")
    assert not contents(tmp_path)
