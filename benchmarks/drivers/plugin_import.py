"""Print the seconds that importing this plugin adds, once the framework has the others."""

from importlib import import_module
from importlib.metadata import entry_points
from time import perf_counter

OURS = "q2_condassoc.plugin_setup"

import_module("qiime2.sdk")
for group in ("qiime2.plugins", "rachis.plugins"):
    for entry in entry_points(group=group):
        if entry.module != OURS:
            entry.load()

start = perf_counter()
import_module(OURS)
print(perf_counter() - start)
