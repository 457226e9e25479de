"""The commands, as a user runs them."""

import json
import os
import signal
import subprocess
import sys
from functools import partial

import pytest
from typer.testing import CliRunner

from cfm_check import Check, contracts, proofs, properties
from cfm_check.cli import app, worked_example
from cfm_check.precision import Plan

CFM = [sys.executable, "-m", "cfm_check"]
SIGMA = "def sigma(t, *, sigma_min):\n    return 1 + t * (sigma_min - 1)\n"
QUICK = ["--points", "22", "--dtype", "float32"]


def cfm(*arguments, **options):
    return subprocess.run([*CFM, *arguments], capture_output=True, check=False, **options)


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(text, name="mine.py"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return str(tmp_path / name)

    return write


def test_a_users_file_gives_the_same_valid_json_with_any_jobs(tmp_path):
    folder = tmp_path / "mes données"
    folder.mkdir()
    (folder / "nearby.py").write_text("ONE = 1")
    code = f"""from __future__ import annotations
import dataclasses, os, nearby
print("σ"); os.write(1, b"raw")
@dataclasses.dataclass
class Options:
    one: int = nearby.ONE
{SIGMA}
if __name__ == "__main__":
    raise SystemExit(9)
"""
    (folder / "my path.py").write_text(code, encoding="utf-8-sig", newline="\r\n")
    arguments = ["precision", "mes données/my path.py", *QUICK, "--json"]
    alone = cfm(*arguments, "--jobs", "1", cwd=tmp_path)
    shared = cfm(*arguments, "--jobs=2", "--out", "here", cwd=tmp_path)
    assert (alone.returncode, shared.returncode) == (0, 0)
    assert alone.stdout == shared.stdout
    assert json.loads(alone.stdout) == json.loads((tmp_path / "here/verification.json").read_bytes())
    run = json.loads(alone.stdout)["run"]
    assert run["command"] == "cfm precision 'mes données/my path.py' --points 22 --dtype float32"
    assert run["seed"] == 0
    assert run["processor"]
    assert "numpy" in run["versions"]


def test_verify_of_a_wrong_formula_exits_1_and_writes_the_reports(write, tmp_path):
    result = invoke("verify", write(SIGMA.replace("1 +", "1.001 +")), "--jobs", 1, "--dtype", "float64")
    assert result.exit_code == 1
    assert "got  1.001" in result.stdout
    checks = json.loads((tmp_path / "reports/verification.json").read_bytes())["checks"]
    assert {check["kind"] for check in checks} == {"property", "precision"}
    assert not any(check.get("stage") == "hunt" for check in checks)
    assert {path.suffix for path in (tmp_path / "reports").iterdir()} == {".json", ".md", ".html"}


@pytest.mark.parametrize(
    ("command", "kinds"),
    [
        ("verify", ["property", "contract", "proof", "precision"]),
        ("properties", ["property"]),
        ("contracts", ["contract"]),
        ("prove", ["proof"]),
    ],
)
def test_each_command_runs_its_kinds_of_check(write, tmp_path, monkeypatch, command, kinds):
    def first(tasks):
        return lambda *args, **kwargs: tasks(*args, **kwargs)[:1]

    for owner, name in ((properties, "tasks"), (contracts, "tasks"), (proofs, "tasks"), (Plan, "sweep")):
        monkeypatch.setattr(owner, name, first(getattr(owner, name)))
    result = invoke(command, "--jobs", 1, "--seed", 3, "--json")
    assert result.exit_code == 0
    assert list(dict.fromkeys(check["kind"] for check in json.loads(result.stdout)["checks"])) == kinds
    assert (tmp_path / "reports").exists() == (command == "verify")


@pytest.mark.parametrize(("status", "code"), [("passed", 0), ("failed", 1), ("undecided", 1), ("skipped", 2)])
def test_the_exit_status_follows_the_checks(monkeypatch, status, code):
    monkeypatch.setattr(proofs, "tasks", lambda: [partial(list, [Check("odd", "proof", status, ("odd",))])])
    assert invoke("prove").exit_code == code


@pytest.mark.parametrize(
    ("text", "arguments", "reason"),
    [
        ("", ["no_such_module"], "cannot import no_such_module"),
        ("", ["absent.py"], "no such file: absent.py"),
        ("x = (", ["{}"], "SyntaxError"),
        ("import sys; sys.exit(0)", ["{}"], "SystemExit"),
        ("def other(): pass", ["{}"], "has none of the functions"),
        (SIGMA, ["{}", "--out", "mine.py/reports"], "is not a folder"),
        (SIGMA, ["{}", "--dtype", "float23"], "did you mean 'float32'"),
        (SIGMA, ["{}", "--framework", "troch"], "did you mean 'torch'"),
        (SIGMA, ["{}", "--max-ulp", "-1"], "max_ulp must be"),
    ],
)
@pytest.mark.parametrize("command", ["verify", "properties", "precision"])
def test_bad_input_exits_2_before_any_work(write, tmp_path, monkeypatch, command, text, arguments, reason):
    monkeypatch.setattr(worked_example, "_run", lambda *_: pytest.fail("the work began"))
    path = write(text)
    result = invoke(command, *(argument.format(path) for argument in arguments))
    assert (result.exit_code, result.stdout) == (2, "")
    assert reason in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert not (tmp_path / "reports").exists()


def test_an_ascii_pipe_gets_plain_and_complete_text(write):
    path = write('def sigma(t, *, sigma_min):\n    raise ValueError("σ ≤ 0, \\x1b[31mé")')
    result = cfm("precision", path, *QUICK, "--jobs=1", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (result.returncode, result.stderr) == (1, b"")
    assert r"raised ValueError: sigma <= 0, \x1b[31m\xe9 (mine.py, line 2)" in result.stdout.decode("ascii")


def test_a_terminal_sees_a_progress_bar(write):
    ours, theirs = os.openpty()
    arguments = [*CFM, "precision", write(SIGMA), *QUICK, "--jobs=1"]
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ) as p:
        output = p.stdout.read()
    assert b"sweeping" in os.read(ours, 2**16)
    assert b"\x1b" not in output
    os.close(ours)
    os.close(theirs)


def test_ctrl_c_is_quiet_and_leaves_the_earlier_report(write, tmp_path):
    earlier = tmp_path / "verification.json"
    earlier.write_text("earlier")
    path = write(
        "import multiprocessing, time\n"
        "if multiprocessing.current_process().name != 'MainProcess':\n"
        "    print('working', flush=True); time.sleep(600)\n" + SIGMA
    )
    arguments = [*CFM, "precision", path, "--jobs=2", "--out", "."]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, start_new_session=True) as process:
        assert b"working" in process.stderr.readline()
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        rest = process.stderr.read()  # ends only when the workers are gone too
    assert process.returncode == 130
    assert b"Traceback" not in rest
    assert earlier.read_text() == "earlier"
