"""What only a new process can show."""

import os
import subprocess
import sys

import numpy as np


def test_results_do_not_depend_on_numpys_simd_paths():
    script = """
import hashlib, numpy as np, cfm_impl
t, x = np.random.default_rng(6).random((2, 5000))
names = ["marginal_velocity", "marginal_density", "marginal_log_density", "nonlinearity_gap"]
values = [getattr(cfm_impl, name)(t, 8 * x - 4, a=1.5, sigma_min=0.0) for name in names]
print(hashlib.sha256(np.array(values).tobytes()).hexdigest())
"""
    optional = " ".join(np.show_config("dicts")["SIMD Extensions"].get("found", []))
    digests = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"NPY_DISABLE_CPU_FEATURES": off}
        )
        for off in ("", optional)
    }
    assert len(digests) == 1


def test_cfm_impl_loads_nothing_heavier_than_numpy():
    script = """
import sys, numpy
before = set(sys.modules)
import cfm_impl
cfm_impl.MixturePath([1, 2]).velocity(0.5, [0])
print(*{name.partition(".")[0] for name in set(sys.modules) - before})
"""
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert loaded - sys.stdlib_module_names <= {"cfm_impl", "numpy"}
