import subprocess
import sys
from pathlib import Path


def test_the_example_draws_its_picture(tmp_path):
    example = next(
        path for folder in Path(__file__).parents for path in folder.glob("examples/mixture_flow.py")
    )
    subprocess.run([sys.executable, "-W", "error::RuntimeWarning", example], cwd=tmp_path, check=True)
    assert (tmp_path / "mixture_flow.png").read_bytes().startswith(b"\x89PNG")
