"""The `qiime2` module of .venv-current: maps `qiime2.*` to `rachis.*`, as the distributions do."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

import rachis


class Alias:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name.startswith("qiime2.") else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        sys.modules[name] = importlib.import_module(name.replace("qiime2", "rachis", 1))


sys.meta_path.insert(0, Alias())
sys.modules["qiime2"] = rachis
