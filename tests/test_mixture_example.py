import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parent.parent / "examples" / "mixture_flow.py"


def test_the_example_draws_its_picture(tmp_path):
    subprocess.run([sys.executable, "-W", "error::RuntimeWarning", EXAMPLE], cwd=tmp_path, check=True)
    assert (tmp_path / "mixture_flow.png").read_bytes().startswith(b"\x89PNG")
