#!/usr/bin/env python3
"""Measure what `smtw settle` costs beyond the tests that it runs.

    python3 bench/settle.py target/release/smtw [--rounds N] [--files N]

The project is a small Python one. Its `pytest` is a shell script that prints a
verbose report at once, so nearly all of the time is settle's own: reading the
draft and the tests, asking git, making the scratch copy and writing the summary.
The few milliseconds that the script takes are left in. Exits 1 if a median is
over the budget.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUDGET_MS = 100
PHASE = ".phases/01-multiply"
DRAFT = "# Multiply\n\n### AC-1: 3 times 4 is 12\ntests: test_mul\n"
RUNNER = """#!/bin/sh
echo '============================= test session starts =============================='
echo 'collected 1 item'
if grep -q 'def mul' calc.py; then
    echo 'test_mul.py::test_mul PASSED [100%]'
    echo '============================== 1 passed in 0.01s ==============================='
else
    echo 'test_mul.py::test_mul FAILED [100%]'
    echo 'FAILED test_mul.py::test_mul - AttributeError'
    echo '============================== 1 failed in 0.01s ==============================='
    exit 1
fi
"""


def measure(smtw: Path, scratch: Path, profile: str, files: int, rounds: int) -> list[float]:
    """The wall time of each round, in milliseconds."""
    root, tools = scratch / "project", scratch / "bin"
    env = {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}", "HOME": str(scratch), "TMPDIR": str(scratch)}
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": "bench", f"GIT_{role}_EMAIL": "bench@example.invalid"}

    def put(path: Path, text: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def run(*argv: str | Path) -> str:
        done = subprocess.run(argv, cwd=root, env=env, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{argv} exited {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout

    put(tools / "pytest", RUNNER)
    (tools / "pytest").chmod(0o755)
    check = '[[check]]\nname = "unit"\nrun = "pytest"\n'
    put(root / ".smtw.toml", f'schema_version = 1\nsupervision = true\nprofile = "{profile}"\n{check}')
    put(root / "calc.py", "def add(a, b):\n    return a + b\n")
    for number in range(files):
        put(root / f"lib/module_{number}.py", f"VALUE = {number}\n" * 50)
    run("git", "init", "-q")
    run("git", "add", "-A")
    run("git", "commit", "-qm", "start")
    put(root / PHASE / "DRAFT.md", DRAFT)
    run(smtw, "draft", "approve")
    put(root / "calc.py", "def add(a, b):\n    return a + b\n\n\ndef mul(a, b):\n    return a * b\n")
    put(root / "test_mul.py", "import calc\n\n\ndef test_mul():\n    assert calc.mul(3, 4) == 12\n")

    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        output = run(smtw, "settle")
        times.append((time.perf_counter() - start) * 1000)
        if ("and fails without the change" in output) != (profile == "standard"):
            sys.exit(f"the {profile} profile did not run the expected gates:\n{output}")
        for summary in (root / PHASE).glob("SUMMARY.*"):
            summary.unlink()
    return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("smtw", type=Path, help="the binary to measure")
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--files", type=int, default=50, help="other source files in the project")
    args = parser.parse_args()
    medians = []
    for profile, gates in (("light", "suite only"), ("standard", "with the scratch copy")):
        with tempfile.TemporaryDirectory() as scratch:
            times = measure(args.smtw.resolve(), Path(scratch), profile, args.files, args.rounds)
        medians.append(statistics.median(times))
        print(f"{profile} ({gates}): median {medians[-1]:.0f} ms, least {min(times):.0f}, most {max(times):.0f}")
    return int(max(medians) > BUDGET_MS)


if __name__ == "__main__":
    sys.exit(main())
