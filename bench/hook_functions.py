#!/usr/bin/env python3
"""Rewrites hook-functions.txt, the functions that build.rs has the linker put side by side. It needs valgrind.

CARGO_PROFILE_RELEASE_STRIP=false cargo build --release && bench/hook_functions.py target/release/smtw
"""

import argparse
import functools
import os
import re
import shlex
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

sys.dont_write_bytecode = True
from hooks import Session, generated  # noqa: E402

LIST = Path(__file__).resolve().parent.parent / "hook-functions.txt"
HEADER = "# The functions that hooks run, the commonest first. Written by bench/hook_functions.py for build.rs.\n"
EVERYDAY_LINES = [
    "rg -n 'RATE' . | head -20",
    "sed -n 1,40p price.py; ls -la src 2>/dev/null",
    'cd src && for file in p0/m0/*.py; do wc -l "$file"; done',
    "git status --short && git diff --stat",
    "python3 - <<'EOF'\nprint(1)\nEOF",
    "npm install left-pad 2>&1 | tail -5",
]


def play(session: Session) -> None:
    session.turn()
    session.fire("prompt", "UserPromptSubmit", prompt="Where is the rate used? Write it down in notes.md")
    notes = session.project.root / "notes.md"
    session.call("write", "Write", {"file_path": str(notes), "content": "#"}, functools.partial(notes.write_text, "#"))
    for line in EVERYDAY_LINES:
        session.call("shell", "Bash", {"command": line}, lambda: "")
    session.fire("stop", "Stop", last_assistant_message="The rate is used only in `price.py`. I wrote `notes.md`.")
    session.turn()


def patterns_in(trace: Path) -> set[str]:
    """Rust's symbols, with a wildcard for each hash, since those change with the compiler and the version."""
    symbols = re.findall(r"^fn=((?:_ZN|_R)[^'\s]+)", trace.read_text(), re.MULTILINE)
    return {re.sub(r"Cs\w{1,11}?_", "Cs*_", re.sub(r"17h[0-9a-f]{16}E.*", "17h*", symbol)) for symbol in symbols}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("smtw", type=Path, help="a release build with its symbols")
    smtw: Path = parser.parse_args().smtw.resolve()
    with generated(smtw, 1000) as project, tempfile.TemporaryDirectory() as scratch:
        session = Session(project)
        session.turn()
        trace = ["valgrind", "-q", "--tool=callgrind", "--demangle=no", "--compress-strings=no"]
        trace += [f"--callgrind-out-file={scratch}/%p.trace", str(smtw)]
        Path(scratch, "smtw").write_text(f'#!/bin/sh\nexec {shlex.join(trace)} "$@"\n')
        Path(scratch, "smtw").chmod(0o755)
        project.env["PATH"] = scratch + os.pathsep + project.env["PATH"]
        play(session)
        hooks_of: dict[str, list[int]] = defaultdict(list)
        for number, file in enumerate(sorted(Path(scratch).glob("*.trace"), key=lambda file: file.stat().st_mtime)):
            for pattern in patterns_in(file):
                hooks_of[pattern].append(number)
    if not hooks_of:
        raise SystemExit(f"{smtw} has no symbols")
    in_order = sorted(hooks_of, key=lambda pattern: (-len(hooks_of[pattern]), hooks_of[pattern], pattern))
    LIST.write_text(HEADER + "".join(f"{pattern}\n" for pattern in in_order))
    print(f"{len(in_order)} functions")


if __name__ == "__main__":
    main()
