"""Tests of the installed wheel. `.ci/wheel` builds it, installs it outside the checkout and runs these."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

COMMANDS = ["brief", "check", "doctor", "goals", "init", "intent", "migrate", "quarantine", "scorecard"]
MODULES = [*COMMANDS, "cli"]


def script(name: str) -> str:
    found = shutil.which(name, path=sysconfig.get_path("scripts"))
    assert found, f"{name} is not installed beside {sys.executable}"
    return found


def run(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def python(code: str, *flags: str) -> subprocess.CompletedProcess[str]:
    return run(sys.executable, *flags, "-c", code)


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def test_smtw_is_the_native_binary() -> None:
    start = Path(script("smtw")).read_bytes()[:4]
    assert start.startswith((b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ"))
    found = python("import smtw; print(smtw.find_binary())", "-W", "error")
    assert Path(found.stdout.strip()).samefile(script("smtw"))


@pytest.mark.parametrize("entry", ["fable-lite", "-m smtw", "-m smtw.cli", "-m fable_lite", "-m fable_lite.cli"])
def test_each_entry_point_passes_on_arguments_output_and_exit_code(entry: str) -> None:
    start = [sys.executable, *entry.split()] if entry.startswith("-m") else [script(entry)]
    assert run(*start, "version").stdout == python("import smtw; print(smtw.__version__)").stdout != ""
    missing = run(*start, "quarantine", "show", "no such id")
    assert (missing.returncode, json.loads(missing.stderr)) == (1, {"error": "not_found", "id": "no such id"})


@pytest.mark.parametrize("command", COMMANDS)
def test_a_commands_module_runs_that_command(command: str) -> None:
    ran = run(sys.executable, "-m", f"fable_lite.{command}", "--help")
    assert (ran.returncode, ran.stdout) == (0, run(script("smtw"), command, "--help").stdout)


def test_the_old_names_are_the_same_objects_and_warn_once() -> None:
    ran = python(
        f"""
import importlib, fable_lite.check, fable_lite, smtw
from fable_lite import goals
assert fable_lite is smtw and goals is smtw.goals and fable_lite.doctor.__name__ == "smtw.doctor"
for name in {MODULES!r}:
    assert importlib.import_module("fable_lite." + name) is importlib.import_module("smtw." + name)
    assert getattr(smtw, name).__spec__.name == "smtw." + name
""",
        "-W",
        "always",
    )
    assert ran.returncode == 0, ran.stderr
    assert ran.stderr.count("DeprecationWarning") == 1


def test_main_returns_the_exit_code() -> None:
    ran = python("from smtw.quarantine import main; print(main(['clear']), main(['show', 'x']))")
    assert ran.stdout.split() == ["2", "1"]


def test_an_unknown_name_is_an_ordinary_error() -> None:
    assert "ModuleNotFoundError" in python("import fable_lite.nothing").stderr
    assert "AttributeError" in python("import smtw; smtw.nothing").stderr
