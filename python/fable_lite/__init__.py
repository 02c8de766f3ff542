"""The former name of `smtw`. This package and each of its modules is the very object that `smtw` has."""

from __future__ import annotations

import importlib
import importlib.abc
import importlib.util
import sys
import warnings
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType

import smtw
from smtw import *  # noqa: F403  # Only type checkers see this module's own names.


def _current_name(name: str) -> str:
    return name.replace("fable_lite", "smtw", 1)


class _Aliases(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Without it, `import fable_lite.check` would load a second copy of `smtw.check`."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        real = importlib.util.find_spec(_current_name(name)) if name.startswith("fable_lite.") else None
        return None if real is None else ModuleSpec(name, self, origin=real.origin)

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(_current_name(module.__name__))

    def get_code(self, name: str) -> CodeType | None:
        """What `python -m` runs."""
        real = importlib.util.find_spec(_current_name(name))
        loader = real and real.loader
        return loader.get_code(_current_name(name)) if isinstance(loader, importlib.abc.InspectLoader) else None


warnings.warn("fable_lite is now smtw; the old name will go in version 4", DeprecationWarning, stacklevel=2)
sys.meta_path.insert(0, _Aliases())
sys.modules[__name__] = smtw
