"""All that differs between the versions of QIIME 2 that the plugin supports."""

import warnings
from collections.abc import Callable
from typing import Any

import qiime2.core.exceptions
import qiime2.plugin

# 2022.11 has neither a type for threads, nor a warning that the command line shows.
THREADS = getattr(qiime2.plugin, "Threads", qiime2.plugin.Int % qiime2.plugin.Range(0, None))
_SHOWN_WARNING = getattr(qiime2.core.exceptions, "RachisWarning", None)


def pipeline(function: Callable[..., Any]) -> Callable[..., Any]:
    """Hide a pipeline's annotations, which 2022.11 refuses."""
    function.__annotations__ = {}
    return function


def announce(note: str) -> None:
    """Tell the user under --verbose, and in any case where the framework can."""
    print(note)
    if _SHOWN_WARNING:
        warnings.warn(note, _SHOWN_WARNING, stacklevel=1)
