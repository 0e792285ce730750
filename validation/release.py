"""The first release, unpacked from git history, so that it can be run beside this code."""

import io
import subprocess
import sys
import tempfile
import zipfile
from functools import cache
from pathlib import Path

COMMIT = "196e5a2"  # 2027.1.0
CHECKOUT = Path(__file__).parents[1]


@cache
def unpacked() -> tempfile.TemporaryDirectory:
    folder, command = tempfile.TemporaryDirectory(), ["git", "archive", "--format=zip", COMMIT]
    archive = subprocess.check_output([*command, "q2_condassoc", "scripts"], cwd=CHECKOUT)
    zipfile.ZipFile(io.BytesIO(archive)).extractall(folder.name)
    return folder


def import_from(folder: str | None) -> None:
    """For a new process that has not yet imported the package."""
    sys.path[:0] = filter(None, [folder])
