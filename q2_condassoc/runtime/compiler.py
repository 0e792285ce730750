"""Compile functions with numba, and keep their machine code from one run to the next.

numba chooses the cache's folder, but the files are ours. Its own are renewed only when the
function's own source file changes, although the code holds all that the function calls. And it
writes an index before the code, so that a failed write can pass off old code as new.
"""

import hashlib
import marshal
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from numbers import Number
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps
from numba.extending import is_jitted

OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
FAST_MATH = ("contract", "reassoc")
CHECKSUM_BYTES = hashlib.sha256().digest_size


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function on first use, without the GIL, and cache the machine code."""
    dispatcher = numba.njit(fastmath=set(FAST_MATH), **OPTIONS)(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache can be written
        cache = FunctionCache(function)
        cache._cache_file = _Files(function, Path(cache.cache_path, cache._impl.filename_base))
        dispatcher._cache = cache
    return dispatcher


class _Files:
    """One file for each signature and processor: a checksum, then the machine code.

    The checksum also covers all that the code was compiled from. So a file that is stale, damaged
    or half written is compiled again, like one that is missing.
    """

    def __init__(self, function: Callable[..., Any], stem: Path) -> None:
        self._function, self._stem = function, stem

    def load(self, key: object) -> Any:
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, code = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
        return pickle.loads(code) if checksum == self._checksum(key, code) else None

    def save(self, key: object, compiled: object) -> None:
        path, code = self._path(key), dumps(compiled)
        with suppress(OSError):  # a full disk only makes the next run compile again
            path.unlink(missing_ok=True)  # in a shared folder, it may be another user's file
            path.write_bytes(self._checksum(key, code) + code)

    def _path(self, key: object) -> Path:
        return Path(f"{self._stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc")

    def _checksum(self, key: object, code: bytes) -> bytes:
        how = repr((key, numba.__version__, np.__version__, OPTIONS, FAST_MATH)).encode()
        return hashlib.sha256(b"".join([how, *_sources(self._function, set()), code])).digest()


def _sources(function: Any, seen: set[object]) -> Iterator[bytes]:
    """A function's bytecode, the constants that it reads, and the same for all that it calls.

    They are taken from memory, since the files may have been upgraded since they were imported.
    """
    if function in seen:
        return
    seen.add(function)
    yield marshal.dumps(_plain(function.__code__), 2)  # later formats vary with reference counts
    yield pickle.dumps(function.__defaults__)
    for value in _named(list(_names(function.__code__)), function.__globals__, set()):
        if is_jitted(value):
            yield from _sources(value.py_func, seen)
        elif hasattr(value, "_defn"):  # an intrinsic
            yield from _sources(value._defn, seen)
        elif isinstance(value, Number | str | tuple | np.generic | np.ndarray):
            yield pickle.dumps(value)


def _plain(code: CodeType) -> CodeType:
    """With its constants as text. From Python 3.14 on they can be slices, which format 2 lacks."""
    constants = (
        _plain(each) if isinstance(each, CodeType) else repr(each) for each in code.co_consts
    )
    return code.replace(co_consts=tuple(constants))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _named(names: list[str], namespace: dict[str, Any], seen: set[ModuleType]) -> Iterator[Any]:
    """What the names stand for, in the namespace and in any module that one of them names."""
    for value in map(namespace.get, names):
        if not isinstance(value, ModuleType):
            yield value
        elif value not in seen:
            seen.add(value)
            yield from _named(names, vars(value), seen)
