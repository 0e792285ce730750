"""Tell the user a result's notes, each of them once."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from q2_condassoc.plugin.framework import tell

_held_back = ContextVar("held_back", default=False)


@contextmanager
def held_back() -> Iterator[None]:
    """Keep the actions that a pipeline calls silent, so that it can speak for them all."""
    token = _held_back.set(True)
    try:
        yield
    finally:
        _held_back.reset(token)


def announce(results: list[dict[str, Any]]) -> None:
    """From results' fields. A note that is not about every test that ran starts with its tests."""
    if _held_back.get():
        return
    ran = [result for result in results if not result["skipped"]]
    for note in dict.fromkeys(note for result in results for note in result["notes"]):
        tests = [result["test"] for result in ran if note in result["notes"]]
        tell(f"{', '.join(tests)}: {note}" if 0 < len(tests) < len(ran) else note)
