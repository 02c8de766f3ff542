#!/usr/bin/env python3
"""Times the stop after one command has changed many files, with the work owed and then covered.

    python3 bench/wide_change.py target/release/smtw [--files 200,2000]

Exits 1 if a stop takes over two seconds.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from hooks import Project, Session

BUDGET_MS = 2000
FUNCTIONS = "".join(f"\n\ndef plus{number}(a):\n    return a + LIMIT + {number}\n" for number in range(15))
REWRITE = "perl -pi -e 's/LIMIT = 1/LIMIT = 2/' shop/*.py"


def stop(session: Session, should_block: bool) -> float:
    project = session.project
    event = {"session_id": session.id, "cwd": str(project.root), "hook_event_name": "Stop"}
    line = project.hooks["Stop"][0]["hooks"][0]["command"]
    took, output = project.sh(line, json.dumps({**event, "last_assistant_message": "Done."}))
    if ('"block"' in output) != should_block:
        raise SystemExit(f"the stop got the wrong answer: {output!r}")
    return took


def measure(smtw: Path, count: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "project")
        (root / "shop").mkdir(parents=True)
        for number in range(count):
            (root / f"shop/m{number}.py").write_text(f"LIMIT = 1\n{FUNCTIONS}")
        project = Project(smtw, root, Path(scratch))
        session = Session(project)
        session.fire("prompt", "UserPromptSubmit", prompt="Raise the limit everywhere")
        session.call("shell", "Bash", {"command": REWRITE}, lambda: project.sh(REWRITE)[1])
        owed = stop(session, should_block=True)
        session.call("test", "Bash", {"command": "python3 -m pytest -q"}, lambda: ".\n1 passed in 0.01s")
        return owed, stop(session, should_block=False)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("smtw", type=Path)
    parser.add_argument("--files", default="200,2000")
    args = parser.parse_args()
    slowest = 0.0
    for count in map(int, args.files.split(",")):
        owed, covered = measure(args.smtw, count)
        print(f"{count} changed files: stop {owed:.0f} ms when owed, {covered:.0f} ms when covered", flush=True)
        slowest = max(slowest, owed, covered)
    return int(slowest > BUDGET_MS)


if __name__ == "__main__":
    sys.exit(main())
