#!/usr/bin/env python3
"""Times what the safety net adds to the hooks, against an earlier binary in the same rounds.

bench/safety_net.py SMTW EARLIER [--files 1000,10000] [--rounds 40]

Exits 0 only if a prompt with nothing new to keep costs at most 10% more than it did, tool hooks are no slower (5% is
noise), and the first prompt with 1,000 uncommitted files of 20 kB takes under a second. A position-independent binary
is slower to start, which is no cost of the net: for tool hooks, up to 0.8 ms of that is taken off.
"""

import argparse
import json
import os
import statistics
import sys
import time
import uuid
from pathlib import Path

sys.dont_write_bytecode = True
from hooks import TOOL_HOOKS, Project, Session, generated  # noqa: E402

DIRTY_FILES = 1000
DIRTY_BYTES = 20_000
MOST_START_MS = 0.8
# Outside any project, a hook does little but start.
IDLE = json.dumps({"session_id": "idle", "cwd": "/", "hook_event_name": "PostToolUse", "tool_name": "Read"})


def make_dirty(project: Project) -> None:
    for number in range(DIRTY_FILES):
        file = project.root / f"drafts/d{number // 50}/note{number}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(os.urandom(DIRTY_BYTES // 2).hex())
    time.sleep(0.05)


def compare(label: str, sessions: list[Session], rounds: int) -> bool:
    """Each round plays a turn in both, in alternating order."""
    for session in sessions:
        session.turn()
        session.samples.clear()
    for number in range(rounds):
        for session in sessions if number % 2 else reversed(sessions):
            session.turn()
            session.samples["bare"].append(session.project.sh("cd / && smtw hook claude_code", IDLE, session.pause)[0])

    def median(names: list[str]) -> tuple[float, float]:
        new, old = (statistics.mean(statistics.median(it.samples[name]) for name in names) for it in sessions)
        return new, old

    rows = {"prompt": median(["prompt"]), "tool hook": median(TOOL_HOOKS), "stop": median(["stop"])}
    rows["bare start"] = median(["bare"])
    figures = (f"{name} {new:.2f} ms against {old:.2f} ({new / old:.2f}x)" for name, (new, old) in rows.items())
    print(f"{label}: " + "; ".join(figures), flush=True)
    start = min(max(rows["bare start"][0] - rows["bare start"][1], 0), MOST_START_MS)
    return rows["prompt"][0] <= 1.1 * rows["prompt"][1] and rows["tool hook"][0] - start <= 1.05 * rows["tool hook"][1]


def measure(smtw: Path, earlier: Path, count: int, rounds: int) -> bool:
    with generated(smtw, count) as new, generated(earlier, count) as old:
        sessions = [Session(new), Session(old)]
        clean = compare(f"{count} files", sessions, rounds)
        for session in sessions:
            make_dirty(session.project)
            session.fire("first", "UserPromptSubmit", prompt="Read my drafts", prompt_id=str(uuid.uuid4()))
        first, first_before = (session.samples["first"][0] for session in sessions)
        kept = sum(path.stat().st_size == DIRTY_BYTES for path in Path(new.env["HOME"], ".local").rglob("contents/*"))
        print(f"{count} files: the first prompt kept {kept} new files in {first:.0f} ms, against {first_before:.0f}")
        dirty = compare(f"{count} files and {DIRTY_FILES} uncommitted", sessions, rounds)
        return clean and dirty and first < 1000 and kept == DIRTY_FILES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("smtw", type=Path)
    parser.add_argument("earlier", type=Path, help="a binary named smtw, built before the safety net")
    parser.add_argument("--files", default="1000,10000")
    parser.add_argument("--rounds", type=int, default=40)
    args = parser.parse_args()
    if args.earlier.resolve().name != "smtw":
        parser.error("the earlier binary is found through PATH, so it must be named smtw")
    results = [measure(args.smtw, args.earlier, int(count), args.rounds) for count in args.files.split(",")]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
