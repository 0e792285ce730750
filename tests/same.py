"""Compare two results, field by field and exactly."""

import pandas as pd


def assert_same(ours, theirs):
    for name, value in vars(theirs).items():
        if isinstance(value, pd.DataFrame):
            pd.testing.assert_frame_equal(getattr(ours, name), value, check_exact=True, obj=name)
        else:
            assert getattr(ours, name) == value, name
