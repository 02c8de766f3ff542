#!/usr/bin/env python3
"""Times each hook of a turn as Claude Code pays for it, beside an empty process and `git status` in the same rounds.

bench/hooks.py SMTW [--files 1000,10000,100000] [--flat]   generated trees
bench/hooks.py SMTW --tree DIR                             an existing git checkout, which gets our hooks
bench/hooks.py SMTW --age                                  a long session among many old ones, against a new one
bench/hooks.py SMTW --claims                               a stop with a 4 kB message and 20 changed files
"""

import argparse
import functools
import itertools
import json
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

TOOL_HOOKS = ["before edit", "after edit", "before shell", "after shell", "before test"]
SCANNING_HOOKS = ["prompt", "after test", "stop"]
Samples = dict[str, list[float]]


class Project:
    def __init__(self, smtw: Path, root: Path, home: Path) -> None:
        self.root = root
        self.env = {"PATH": f"{smtw.resolve().parent}{os.pathsep}{os.environ['PATH']}", "HOME": str(home)}
        (root / "price.py").write_text("RATE = 0\n")
        (root / "test_price.py").write_text("import price\n\n\ndef test_rate():\n    assert price.RATE >= 0\n")
        self.sh("git init -q && git config gc.auto 0 && smtw init --host claude_code --no-skills")
        # With the threshold, git writes one pack instead of a file for each blob.
        self.sh("git -c core.bigFileThreshold=1 add -Af . ':!.smtw'")
        self.sh("git -c user.name=bench -c user.email=bench@example.invalid commit -qm start --allow-empty")
        self.sh("sync; sleep 2; git status --porcelain")
        self.hooks = json.loads((root / ".claude/settings.json").read_text())["hooks"]

    def sh(self, line: str, stdin: str = "", pause: float = 0) -> tuple[float, str]:
        """Milliseconds taken, and the output. The pause lets caches cool, as they do while a model thinks."""
        time.sleep(pause)
        began = time.perf_counter()
        done = subprocess.run(
            ["/bin/sh", "-c", line],
            input=stdin,
            cwd=self.root,
            env=self.env,
            text=True,
            capture_output=True,
            check=True,
        )
        return (time.perf_counter() - began) * 1000, done.stdout


class Session:
    def __init__(self, project: Project, pause: float = 0.02) -> None:
        self.project, self.pause, self.id = project, pause, str(uuid.uuid4())
        self.numbers = itertools.count(1)
        self.samples: Samples = defaultdict(list)
        self.wrapper = ""
        self.fire("start", "SessionStart", source="startup")

    def fire(self, name: str, event: str, **fields: Any) -> None:
        payload = {"session_id": self.id, "cwd": str(self.project.root), "hook_event_name": event, **fields}
        line = self.project.hooks[event][0]["hooks"][0]["command"]
        if self.wrapper:
            line = f"{self.wrapper} {line}"
        took, output = self.project.sh(line, json.dumps(payload), self.pause)
        if self.wrapper:
            took, output = int(Path(self.project.env["HOME"], "peak").read_text()) / 1024, ""
        if output and event != "SessionStart":
            raise SystemExit(f"{name} should have been silent: {output}")
        self.samples[name].append(took)

    def call(self, name: str, tool: str, tool_input: dict[str, str], effect: Callable[[], object]) -> None:
        call = {"tool_name": tool, "tool_input": tool_input, "tool_use_id": f"call-{next(self.numbers)}"}
        self.fire(f"before {name}", "PreToolUse", **call)
        output = effect()
        self.fire(f"after {name}", "PostToolUse", **call, tool_response={"stdout": str(output)})

    def turn(self) -> None:
        """The test run is not real: only its summary reaches the hook, so the runner's own time stays out."""
        source = self.project.root / "price.py"
        old, new = source.read_text(), f"RATE = {uuid.uuid4().int}\n"
        self.fire("prompt", "UserPromptSubmit", prompt="Change the rate in price.py", prompt_id=str(uuid.uuid4()))
        edit = {"file_path": str(source), "old_string": old, "new_string": new}
        self.call("edit", "Edit", edit, lambda: source.write_text(new))
        self.call("shell", "Bash", {"command": "mkdir -p build && git log --oneline | head -3"}, lambda: "")
        self.call("test", "Bash", {"command": "python3 -m pytest -q"}, lambda: ".\n1 passed in 0.01s")
        self.fire("stop", "Stop", last_assistant_message="Done. The tests pass.")

    def timed_turn(self) -> None:
        self.turn()
        self.samples["empty"].append(self.project.sh("/bin/true", pause=self.pause)[0])
        self.samples["git status"].append(self.project.sh("git status --porcelain", pause=self.pause)[0])

    def peak_megabytes(self) -> list[float]:
        """Of the largest tool hook, the largest scan, and a start with no cache. It needs GNU time."""
        self.samples, self.wrapper = defaultdict(list), "/usr/bin/time -f %M -o $HOME/peak"
        self.turn()
        shutil.rmtree(self.project.root / ".smtw/cache")
        self.fire("start", "SessionStart", source="startup")
        return [slowest(self.samples, names) for names in (TOOL_HOOKS, SCANNING_HOOKS, ["start"])]


def slowest(samples: Samples, names: list[str]) -> float:
    return max(statistics.median(samples[name]) for name in names)


@contextmanager
def generated(smtw: Path, count: int, flat: bool = False) -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "project")
        for number in range(count):
            folder = root / "src" if flat else root / f"src/p{number // 1000}/m{number // 10}"
            folder.mkdir(parents=True, exist_ok=True)
            # Contents repeat in a huge tree, because git's time to pack them grows with the square of their number.
            (folder / f"f{number}.py").write_text(f"VALUE = {number % 100_000}\n")
        yield Project(smtw, root, Path(scratch))


def measure(label: str, project: Project, rounds: int) -> None:
    session = Session(project)
    first_start = session.samples["start"][0]
    for _ in range(rounds):
        session.timed_turn()
    tool, scan = slowest(session.samples, TOOL_HOOKS), slowest(session.samples, SCANNING_HOOKS)
    empty, status = slowest(session.samples, ["empty"]), slowest(session.samples, ["git status"])
    tool_peak, scan_peak, start_peak = session.peak_megabytes()
    print(
        f"{label}: first start {first_start:.0f} ms, {start_peak:.0f} MB; "
        f"tool hook {tool:.1f} ms, {tool / empty:.2f}x an empty process, {tool_peak:.0f} MB; "
        f"scan {scan:.1f} ms, {scan / status:.2f}x git status, {scan_peak:.0f} MB",
        flush=True,
    )


def measure_age(smtw: Path, rounds: int) -> None:
    with generated(smtw, 1000) as fresh, generated(smtw, 1000) as used:
        for _ in range(500):
            Session(used, pause=0).turn()
        young, old = Session(fresh), Session(used, pause=0)
        for _ in range(20_000 // 8):
            old.turn()
        old.samples, old.pause = defaultdict(list), young.pause
        for _ in range(rounds):
            young.timed_turn()
            old.timed_turn()
        for kind, names in (("tool hook", TOOL_HOOKS), ("scan", SCANNING_HOOKS)):
            new_ms, old_ms = slowest(young.samples, names), slowest(old.samples, names)
            print(f"{kind}: {new_ms:.1f} ms in a new session, {old_ms:.1f} ms after 20,000 events and 500 sessions")


def cpu_of(action: Callable[[], object]) -> float:
    """Milliseconds of CPU in the processes that it starts."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    action()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000


def measure_claims(smtw: Path, rounds: int) -> None:
    """Every claim is true, so each is weighed. The scan's own cost is that of a prompt, which does little else."""
    with generated(smtw, 1000) as project:
        sources = [project.root / f"src/p0/m{number // 10}/f{number}.py" for number in range(20)]
        why = "The old value had been copied from a draft, and the importer rounds it before it compares two rows, "
        why += "so that a total could differ by one cent from the invoice that the customer sees."
        message = "".join(f"- I updated `{source.name}`. {why}\n" for source in sources)
        message += "\n| Check | Result |\n|---|---|\n| Tests | ✅ 1/1 |\n| `ruff` | ✅ |\n\n"
        message += "The full suite passes. Committed."
        assert len(message.encode()) >= 4000
        session, stops, scans = Session(project), [], []
        for _ in range(rounds):
            scans.append(cpu_of(lambda: session.fire("prompt", "UserPromptSubmit", prompt="Change the values")))
            for source in sources:
                new = f"VALUE = {uuid.uuid4().int}\n"
                write = {"file_path": str(source), "content": new}
                session.call("edit", "Write", write, functools.partial(source.write_text, new))
            session.call("lint", "Bash", {"command": "ruff check ."}, lambda: "All checks passed!")
            session.call("test", "Bash", {"command": "python3 -m pytest -q"}, lambda: ".\n1 passed in 0.01s")
            commit = "git -c user.name=bench -c user.email=bench@example.invalid commit -qam values"
            session.call("commit", "Bash", {"command": commit}, functools.partial(project.sh, commit))
            stops.append(cpu_of(lambda: session.fire("stop", "Stop", last_assistant_message=message)))
        stop, scan = statistics.median(stops), statistics.median(scans)
        print(f"stop, 4 kB message, 20 changed files: {stop:.1f} ms of CPU, {stop - scan:.1f} ms above its scan")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("smtw", type=Path)
    parser.add_argument("--files", default="1000,10000,100000")
    parser.add_argument("--flat", action="store_true", help="put all the files in one folder")
    parser.add_argument("--tree", type=Path)
    parser.add_argument("--age", action="store_true")
    parser.add_argument("--claims", action="store_true")
    parser.add_argument("--rounds", type=int, default=15)
    args = parser.parse_args()
    if args.age:
        measure_age(args.smtw, args.rounds)
    elif args.claims:
        measure_claims(args.smtw, args.rounds)
    elif args.tree:
        with tempfile.TemporaryDirectory() as home:
            measure(args.tree.name, Project(args.smtw, args.tree.resolve(), Path(home)), args.rounds)
    else:
        for count in map(int, args.files.split(",")):
            with generated(args.smtw, count, args.flat) as project:
                measure(f"{count} files", project, args.rounds)


if __name__ == "__main__":
    main()
