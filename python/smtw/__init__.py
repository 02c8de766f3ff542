"""Starts the native `smtw` binary. All the work is done there; each module here stands for one command."""

from __future__ import annotations

import importlib
import importlib.metadata
import os
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import NoReturn

__all__ = ["__version__", "become", "find_binary", "run"]

_DISTRIBUTION = importlib.metadata.distribution("fable-lite")
__version__: str = _DISTRIBUTION.version


def find_binary() -> Path:
    """The binary that was installed with this package. PATH is not searched: it may hold another version."""
    name = "smtw.exe" if sys.platform == "win32" else "smtw"
    candidates = [Path(str(file.locate())) for file in _DISTRIBUTION.files or () if file.name == name]
    # `pip install --target` moves the scripts after it has recorded them, and some packagers drop the record.
    candidates += [Path(__file__).parent.parent / "bin" / name, Path(sysconfig.get_path("scripts")) / name]
    for candidate in candidates:
        if candidate.is_file():
            return candidate.resolve()
    raise FileNotFoundError(f"the {name} binary is missing from this installation; reinstall fable-lite")


def run(*command: str, argv: Sequence[str] | None = None) -> int:
    """Runs `smtw` with `command` and then `argv` (by default, this process's arguments). Returns its exit code."""
    return subprocess.call([find_binary(), *command, *(sys.argv[1:] if argv is None else argv)])


def become(*command: str) -> NoReturn:
    """Like `run`, but the binary takes this process's place, and so gets its signals."""
    if sys.platform == "win32":
        sys.exit(run(*command))
    binary = str(find_binary())
    os.execv(binary, [binary, *command, *sys.argv[1:]])


def __getattr__(name: str) -> ModuleType:
    """Loads a command's module on first use."""
    if name.startswith("_") or not Path(__file__).with_name(f"{name}.py").is_file():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.{name}")
