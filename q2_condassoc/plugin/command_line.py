"""What differs when an action runs as a `qiime` command."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

STDERR = 2
_IS_COMMAND = "q2cli.commands" in sys.modules
# Unless given --verbose, `qiime` turns standard error into a log while an action runs. It loads the
# plugins before that, so here the stream is still the user's own.
_TERMINAL = os.ttyname(STDERR) if _IS_COMMAND and os.isatty(STDERR) else None


@contextmanager
def one_job() -> Iterator[None]:
    """Run an action as one job, whose progress reaches the command's terminal, if it has one."""
    spare_the_collector()

    from q2_condassoc.runtime import job

    with ExitStack() as stack:
        terminal = None
        if _TERMINAL and "--quiet" not in sys.argv and os.access(_TERMINAL, os.W_OK):
            terminal = stack.enter_context(open(_TERMINAL, "w", errors="replace"))
        with job(terminal):
            yield


@cache
def spare_the_collector() -> None:
    """A command's libraries last as long as it does, so they need not be searched for garbage.

    That search, above all on the way out, would take a sixth of a short run.
    """
    if _IS_COMMAND:
        gc.freeze()
        atexit.register(gc.freeze)
