"""The real studies and R's answers for them, and the mark of a test that needs them."""

import pytest

from validation.studies import SHARED, cut, load, reference

__all__ = ["SHARED", "cut", "load", "needs_shared", "reference"]

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the real studies are absent")
