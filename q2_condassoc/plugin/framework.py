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


def tell(sentence: str) -> None:
    """Tell the user under --verbose, and in any case where the framework can."""
    if _SHOWN_WARNING:
        # Unlike `warn`, this prints no line of source, and does not go quiet on a second run.
        warnings.warn_explicit(sentence, _SHOWN_WARNING, "q2-condassoc", 0)
    else:
        print(sentence)
