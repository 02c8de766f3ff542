"""Times `smtw report` over 100,000 events, and the opening of its page.

Usage: python3 bench/report.py target/release/smtw

One session is recorded through the real hooks, and its ledger is repeated, with shifted times, as one long session and
as many short ones. Each shape runs without caches and then with them. Exits 1 if a run takes 2 s or 200 MB.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

SECONDS, MEGABYTES = 2.0, 200.0
FILES = 20
TIME_KEYS = {"at", "when", "before_when", "from", "as_of", "through"}
CONFIG = 'schema_version = 1\nsupervision = true\n[[check]]\nname = "unit"\nrun = "sh check.sh"\n'


class Project:
    def __init__(self, smtw: Path, folder: Path) -> None:
        self.smtw, self.root = smtw, folder / "project"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "CLAUDE_PROJECT_DIR": str(self.root)}
        self.calls = 0
        self.root.mkdir()
        (self.root / ".smtw.toml").write_text(CONFIG)
        (self.root / "check.sh").write_text("true\n")
        for number in range(FILES):
            (self.root / f"part{number}.src").write_text("old\n")
        commit = "git init -q && git add -A && git -c user.name=bench -c user.email=bench@example.invalid commit -qm a"
        subprocess.run(commit, shell=True, cwd=self.root, env=self.env, check=True)

    def hook(self, event: str, **fields: object) -> None:
        payload = json.dumps({"hook_event_name": event, "session_id": "seed", "cwd": str(self.root), **fields})
        command = [str(self.smtw), "hook", "claude_code"]
        subprocess.run(command, input=payload.encode(), env=self.env, check=True, capture_output=True)

    def begin(self, tool: str, **arguments: str) -> dict[str, object]:
        self.calls += 1
        call: dict[str, object] = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"call-{self.calls}"}
        self.hook("PreToolUse", **call)
        return call

    def record_session(self) -> list[Any]:
        """Turns of edits, a block, a run and a stop. They end on the content that they began with."""
        self.hook("SessionStart", source="startup")
        for old, new in [("old", "new"), ("new", "old")]:
            for first in range(0, FILES, 4):
                self.hook("UserPromptSubmit", prompt=f"Change the next four parts from {old} to {new}")
                for path in (self.root / f"part{number}.src" for number in range(first, first + 4)):
                    call = self.begin("Edit", file_path=str(path), old_string=old, new_string=new)
                    path.write_text(f"{new}\n")
                    self.hook("PostToolUse", **call, tool_response={})
                self.hook("Stop", last_assistant_message="Done.")
                call = self.begin("Bash", command="sh check.sh")
                subprocess.run(["sh", "check.sh"], cwd=self.root, check=True)
                self.hook("PostToolUse", **call, tool_response={"stdout": ""})
                self.hook("Stop", last_assistant_message="Done. The four parts are changed, and the check passes.")
        (ledger,) = (self.root / ".smtw/sessions").iterdir()
        return [json.loads(line) for line in ledger.read_text().splitlines()]

    def fill(self, seed: list[Any], events: int, sessions: int) -> None:
        folder = self.root / ".smtw/sessions"
        shutil.rmtree(folder)
        shutil.rmtree(self.root / ".smtw/cache")
        folder.mkdir()
        length = seed[-1]["at"] - seed[0]["at"] + 1_000_000
        each = -(-events // sessions)
        rounds = -(-each // len(seed))
        for session in range(sessions):
            with (folder / f"claude_code-s{session}.jsonl").open("w") as ledger:
                for number in range(each):
                    lap, index = divmod(number, len(seed))
                    event = shifted(seed[index], ((session - sessions) * rounds + lap) * length)
                    if "session" in event:
                        event["session"] = f"s{session}"
                    ledger.write(json.dumps(event, separators=(",", ":")) + "\n")

    def report(self, page: Path) -> tuple[float, float]:
        """Wall seconds and peak megabytes."""
        began = time.perf_counter()
        command = [str(self.smtw), "report", "--all", "--out", str(page)]
        child = subprocess.Popen(command, cwd=self.root, env=self.env, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, command)
        return time.perf_counter() - began, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def shifted(event: dict[str, Any], by: int) -> dict[str, Any]:
    return {key: value + by if key in TIME_KEYS and isinstance(value, int) else value for key, value in event.items()}


def paint(browser: str, page: Path) -> float:
    """Seconds from starting the browser to its screenshot of the page."""
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync" + (" --no-sandbox" if os.geteuid() == 0 else "")
    with tempfile.TemporaryDirectory() as profile:
        began = time.perf_counter()
        command = [browser, *flags.split(), f"--user-data-dir={profile}", f"--screenshot={profile}/page.png"]
        subprocess.run([*command, page.as_uri()], check=True, capture_output=True, timeout=120)
        return time.perf_counter() - began


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("smtw", type=Path)
    parser.add_argument("--events", type=int, default=100_000)
    args = parser.parse_args()
    browser = shutil.which("chromium")
    within_limits = True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        project, page = Project(args.smtw.resolve(), folder), folder / "report.html"
        seed = project.record_session()
        for sessions in (1, 500):
            project.fill(seed, args.events, sessions)
            for caches in ("cold", "warm"):
                seconds, megabytes = project.report(page)
                within_limits &= seconds < SECONDS and megabytes < MEGABYTES
                print(f"{args.events} events, {sessions:3} sessions, {caches}: {seconds:.2f} s, {megabytes:.0f} MB")
            if "could not be worked out" in page.read_text() or "Damaged lines" in page.read_text():
                sys.exit("the report did not read the generated ledgers")
            opening = f"{paint(browser, page):.2f} s to paint" if browser else "not opened: no chromium on PATH"
            print(f"  page: {page.stat().st_size / 1e6:.2f} MB, {opening}")
        if browser:
            page.write_text("<!doctype html><title>empty</title>")
            print(f"  an empty page: {paint(browser, page):.2f} s to paint")
    return 0 if within_limits else 1


if __name__ == "__main__":
    sys.exit(main())
