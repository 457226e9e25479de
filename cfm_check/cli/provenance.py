"""What is needed to repeat a run. Nothing here depends on the clock, on `--jobs` or on where output goes."""

import argparse
import platform
import shlex
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

from cfm_check.report import Report

# Beside numpy, the libraries on which each kind of check rests.
_LIBRARIES = {
    "property": ("mpmath", "scipy", "hypothesis"),
    "precision": ("mpmath",),
    "contract": ("crosshair-tool", "z3-solver"),
    "proof": ("z3-solver", "sympy"),
}


def command(arguments: list[str]) -> str:
    """The command line, less the options that change no result.

    >>> command(["precision", "my formulas.py", "--jobs", "8", "--seed=3", "--out", "here", "--json"])
    "cfm precision 'my formulas.py' --seed=3"
    """
    idle = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    idle.add_argument("--jobs")
    idle.add_argument("--out")
    idle.add_argument("--json", action="store_true")
    return shlex.join(["cfm", *idle.parse_known_args(arguments)[1]])


def versions(report: Report) -> dict[str, str]:
    """The versions of Python, of this project and of the libraries behind the report's checks."""
    libraries = {name for check in report.checks for name in _LIBRARIES.get(check.kind, ())}
    libraries |= {"numpy", report.run.get("framework", "numpy")}
    return {"python": platform.python_version()} | {
        name: version(name) for name in ("cfm-verify", *sorted(libraries))
    }


def ask_processor() -> Callable[[], str]:
    """Start the second-long query for the processor's name, and give the function that waits for it."""
    import cpuinfo

    answer = ThreadPoolExecutor(1).submit(cpuinfo.get_cpu_info)

    def name() -> str:
        info = answer.result()
        # numpy's exp, log and tanh take another code path with AVX-512, and round differently there.
        wide = ", with AVX-512" if "avx512f" in info.get("flags", ()) else ""
        return f"{info.get('brand_raw', 'unnamed')} ({platform.machine()}{wide}), {sys.platform}"

    return name
