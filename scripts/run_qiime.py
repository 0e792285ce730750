"""The `qiime` command of .venv and .venv-current.

q2cli caches the plugins' signatures, outside conda in one folder per user, and refreshes them only
when a version number changes. Here each environment has its own cache for each state of the source,
so an edit shows at once.
"""

import hashlib
import os
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent


def cache_dir() -> str:
    digest = hashlib.sha256()
    for path in sorted((SCRIPTS.parent / "q2_condassoc").rglob("*.py")):
        digest.update(path.read_bytes())
    return str(Path(sys.prefix, "var", "q2cli", digest.hexdigest()[:16]))


def prepare_replay() -> None:
    """Give rachis's provenance replay two things that it expects of a q2cli newer than 2024.5."""
    from q2cli.core.usage import ReplayCLIUsage
    from rachis.core.archive.provenance_lib.usage_drivers import ReplayUsageAction
    from rachis.sdk import PluginManager

    PluginManager()
    ReplayCLIUsage.UsageAction = ReplayUsageAction


def main() -> None:
    # Parsl starts its workers by name, and the environment need not be activated.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.prefix, "bin")), *os.get_exec_path()])
    os.environ.setdefault("QIIME2_CONFIG", str(SCRIPTS / "parsl.toml"))
    warnings.filterwarnings("ignore", "pkg_resources is deprecated")

    import q2cli.util

    q2cli.util.get_cache_dir = cache_dir
    if find_spec("rachis") and any(word.startswith("replay-") for word in sys.argv[1:3]):
        prepare_replay()

    from q2cli.__main__ import qiime

    qiime(prog_name="qiime")


if __name__ == "__main__":
    main()
