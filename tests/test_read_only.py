"""Compiled kernels work where their code cannot be cached, as in a shared installation."""

import os
import subprocess
import sys

MODULE = """
from q2_condassoc.runtime import kernel

@kernel
def double(number):
    return 2 * number

print(double(21), double.stats.cache_path)
"""


def test_a_kernel_runs_with_nowhere_to_cache_it(tmp_path):
    (tmp_path / "module.py").write_text(MODULE)
    # A file in place of each folder stops root too, as permissions would not.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    printed = subprocess.check_output(
        [sys.executable, tmp_path / "module.py"], env=os.environ | folders, text=True
    )
    assert printed.split() == ["42", "None"]
