"""Whatever state its cache is in, a compiled function runs, and runs the code of today."""

import importlib
import os
import resource
import subprocess
import sys
from contextlib import contextmanager

import numba
import pytest

SOURCES = {
    "constants": "FACTOR = 2\nUNUSED = 0\n",
    "callee": """
from constants import FACTOR
from q2_condassoc.runtime import compiled

@compiled
def scale(number):
    return FACTOR * (number, 0 * number)[:1][0] + 0
""",
    "caller": """
import callee
from callee import scale
from q2_condassoc.runtime import compiled

@compiled
def by_name(number):
    return scale(number)

@compiled
def by_module(number):
    return sum([callee.scale(number) for _ in range(1)])
""",
}


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    for name, source in SOURCES.items():
        (tmp_path / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    yield
    forget()


def forget():
    for module in SOURCES:
        sys.modules.pop(module, None)


def imported(name="by_name"):
    """The function as a new process finds it."""
    forget()
    return getattr(importlib.import_module("caller"), name)


def run(name="by_name"):
    function = imported(name)
    return function(21), "cached" if function.stats.cache_hits else "compiled"


def run_apart(folder, **environment):
    script = "from caller import by_name as f; print(f(21), len(f.stats.cache_hits))"
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, cwd=folder, env=os.environ | environment).split()


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@contextmanager
def files_limited_to(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_another_process_uses_the_cache(tmp_path):
    run()
    assert run_apart(tmp_path, NUMBA_CACHE_DIR="") == [b"42", b"1"]


def test_each_signature_has_its_own_code():
    for hits in (0, 2):
        function = imported()
        assert (function(21), function(0.25)) == (42, 0.5)
        assert len(function.stats.cache_hits) == hits


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda data: data[:-99], lambda data: data[:99] + bytes(999) + data[1098:]],
    ids=["emptied", "cut short", "partly zeroed"],
)
def test_a_damaged_cache_is_renewed(tmp_path, damage):
    run()
    for path in tmp_path.glob("__pycache__/*"):
        path.write_bytes(damage(path.read_bytes()))
    assert [run(), run()] == [(42, "compiled"), (42, "cached")]


def test_a_full_disk_neither_stops_a_run_nor_revives_old_code(tmp_path):
    run()
    edit(tmp_path / "caller.py", "return scale(number)", "return -scale(number)")
    with files_limited_to(2000):  # room for an index of numba's, but not for machine code
        found = run()
    assert [found, run(), run()] == [(-42, "compiled"), (-42, "compiled"), (-42, "cached")]


@pytest.mark.parametrize("name", ["by_name", "by_module"])
@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("callee.py", "+ 0", "+ 1", (43, "compiled")),
        ("callee.py", "[:1]", "[1:]", (0, "compiled")),
        ("constants.py", "FACTOR = 2", "FACTOR = 3", (63, "compiled")),
        ("constants.py", "UNUSED = 0", "UNUSED = 1", (42, "cached")),
    ],
)
def test_a_kernel_is_renewed_just_when_what_it_uses_changes(
    tmp_path, name, file, old, new, expected
):
    run(name)
    edit(tmp_path / file, old, new)
    assert run(name) == expected


def test_a_session_that_outlives_an_upgrade_does_not_pass_its_code_on(tmp_path):
    before = imported()
    edit(tmp_path / "callee.py", "+ 0", "+ 1")
    assert before(21) == 42
    assert run() == (43, "compiled")


def test_a_kernel_runs_with_nowhere_to_cache_it(tmp_path):
    # A file in place of each folder stops root too, as permissions would not.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert run_apart(tmp_path, **folders) == [b"42", b"0"]
