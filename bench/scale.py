#!/usr/bin/env python3
"""Times three costs at a usual size and at ten times that: a stop, an audit and a run over a workspace.

    python3 bench/scale.py target/release/smtw

Exits 1 if one takes over two seconds, or grows more than fifteenfold.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hooks import Project, Session

BUDGET_MS = 2000
MOST_GROWTH = 15
ROUNDS = 2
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


@contextmanager
def project_of(smtw: Path, files: dict[str, str]) -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "project")
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        yield Project(smtw, root, Path(scratch))


def changed_files(smtw: Path, count: int) -> float:
    """The slower of two stops: with the work owed, and then covered."""
    with project_of(smtw, {f"shop/m{number}.py": f"LIMIT = 1\n{FUNCTIONS}" for number in range(count)}) as project:
        session = Session(project)
        session.fire("prompt", "UserPromptSubmit", prompt="Raise the limit everywhere")
        session.call("shell", "Bash", {"command": REWRITE}, lambda: project.sh(REWRITE)[1])
        owed = stop(session, should_block=True)
        session.call("test", "Bash", {"command": "python3 -m pytest -q"}, lambda: ".\n1 passed in 0.01s")
        return max(owed, stop(session, should_block=False))


def test_lines(smtw: Path, count: int) -> float:
    """An audit, after each test of one file has been renamed and one has lost its assertion."""
    tests = [
        f"\n\ndef test_a{number}():\n    assert plus(1, {number}) == {number + 1}\n" for number in range(count // 4)
    ]
    text = "from sums import plus\n" + "".join(tests)
    with project_of(smtw, {"sums.py": "def plus(a, b):\n    return a + b\n", "test_sums.py": text}) as project:
        weakened = text.replace("test_a", "test_b").replace("assert plus(1, 7) == 8", "plus(1, 7)")
        (project.root / "test_sums.py").write_text(weakened)
        took, output = project.sh("smtw audit --base HEAD --json || true")
        if len(json.loads(output)["findings"]) != 1:
            raise SystemExit(f"the audit should have one finding: {output[:2000]}")
        return took


def packages(smtw: Path, count: int) -> float:
    """The hook after one run over a workspace, or the stop that follows if that is slower."""
    files = {"package.json": json.dumps({"private": True, "workspaces": ["packages/*"]})}
    names = [f"p{number}" for number in range(count)]
    for name in names:
        manifest = {"name": name, "version": "1.0.0", "scripts": {"test": "node --test"}}
        files[f"packages/{name}/package.json"] = json.dumps(manifest)
        files[f"packages/{name}/sum.js"] = "exports.sum = (a, b) => a + b\n"
        files[f"packages/{name}/sum.test.js"] = "require('node:test')('adds', () => require('./sum').sum(1, 2))\n"
    summary = "TAP version 13\nok 1 - adds\n1..1\n# tests 1\n# pass 1\n# fail 0\n# duration_ms 5\n"
    output = "".join(f"\n> {name}@1.0.0 test\n> node --test\n\n{summary}" for name in names)
    swap = "perl -pi -e 's/a \\+ b/b + a/' packages/*/sum.js"
    with project_of(smtw, files) as project:
        session = Session(project)
        session.fire("prompt", "UserPromptSubmit", prompt="Swap the operands everywhere")
        session.call("shell", "Bash", {"command": swap}, lambda: project.sh(swap)[1])
        session.call("test", "Bash", {"command": "npm test --workspaces"}, lambda: output)
        return max(session.samples["after test"][0], stop(session, should_block=False))


COSTS: list[tuple[str, int, Callable[[Path, int], float]]] = [
    ("changed files at a stop", 200, changed_files),
    ("lines of one test file in an audit", 2000, test_lines),
    ("packages in one run", 30, packages),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("smtw", type=Path)
    smtw, holds = parser.parse_args().smtw, True
    for what, usual, measure in COSTS:
        small, large = (min(measure(smtw, size) for _ in range(ROUNDS)) for size in (usual, 10 * usual))
        print(f"{what}: {usual} take {small:.0f} ms, and {10 * usual} take {large:.0f} ms", flush=True)
        holds &= large <= min(BUDGET_MS, MOST_GROWTH * small)
    return int(not holds)


if __name__ == "__main__":
    sys.exit(main())
