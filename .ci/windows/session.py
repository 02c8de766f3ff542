#!/usr/bin/env python3
"""Plays a session, a loss and a phase through the Windows binary, under Wine and without git.

.ci/windows/session.py SMTW.EXE
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

CONFIG = """schema_version = 1
supervision = true

[[check]]
name = "unit"
run = "tools/check.cmd 'a or b'"
"""
FILES = {
    ".smtw.toml": CONFIG,
    "tools/check.cmd": '@if not "%~1"=="a or b" exit /b 3\n@if not exist ready exit /b 1\n@exit /b 0\n',
    "price.src": "one\n",
    "notes.txt": "the only copy\n",
}


class Project:
    def __init__(self, smtw: Path, root: Path) -> None:
        self.smtw, self.root = smtw, root
        self.native = "Z:" + str(root).replace("/", "\\")
        for name, text in FILES.items():
            self.put(name, text)

    def put(self, name: str, text: str) -> None:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, newline="\r\n")

    def run(self, code: int, *arguments: str, stdin: str = "") -> str:
        env = {name: os.environ[name] for name in ("PATH", "HOME", "WINEPREFIX", "WINEDEBUG")}
        command = ["wine", str(self.smtw), *arguments]
        done = subprocess.run(command, input=stdin, cwd=self.root, env=env, text=True, capture_output=True, check=False)
        expect(done.returncode == code, f"smtw {' '.join(arguments)} exits {code}", done.stdout + done.stderr)
        return done.stdout

    def fire(self, event: str, **fields: Any) -> str:
        payload = {"session_id": "s", "cwd": self.native, "hook_event_name": event, **fields}
        return self.run(0, "hook", "claude_code", stdin=json.dumps(payload))


def expect(holds: bool, what: str, seen: str) -> None:
    if not holds:
        sys.exit(f"not so: {what}\n{seen}")


def session(project: Project) -> None:
    project.run(0, "init", "--host", "claude_code")
    project.fire("SessionStart", source="startup")
    project.fire("UserPromptSubmit", prompt="Change the price.")
    write = {"tool_name": "Write", "tool_use_id": "1"}
    edit = {"file_path": f"{project.native}\\price.src", "content": "two\n"}
    project.fire("PreToolUse", **write, tool_input=edit)
    project.put("price.src", "two\n")
    project.fire("PostToolUse", **write, tool_input=edit, tool_response={})
    said = project.fire("Stop", last_assistant_message="Done.")
    expect('"block"' in said and "price.src" in said, "an untested change is sent back", said)
    for tool, line in (("Bash", f"rm /z{project.root}/notes.txt"), ("PowerShell", "Remove-Item .\\notes.txt")):
        said = project.fire("PreToolUse", tool_name=tool, tool_use_id=tool, tool_input={"command": line})
        expect('"deny"' in said and "notes.txt" in said, f"`{line}` is denied", said)
    project.run(1, "verify")
    project.put("ready", "")
    project.run(0, "verify")
    said = project.fire("Stop", last_assistant_message="Done.")
    expect('"block"' not in said, "a tested change goes through", said)


def loss(project: Project) -> None:
    project.fire("UserPromptSubmit", prompt="Tidy up.")
    call = {"tool_name": "Bash", "tool_use_id": "2", "tool_input": {"command": "tidy > /dev/null"}}
    project.fire("PreToolUse", **call)
    (project.root / "notes.txt").unlink()
    project.fire("PostToolUse", **call, tool_response={"stdout": ""})
    said = project.fire("Stop", last_assistant_message="Tidied.")
    expect("notes.txt" in said and "undo" in said, "a loss is told", said)
    project.run(0, "undo")
    expect((project.root / "notes.txt").exists(), "undo brings the file back", "")
    project.fire("SessionEnd")


def phase(project: Project) -> None:
    project.put(".phases/01-ready/DRAFT.md", "# Ready\n\n### AC-1: it is ready\ncheck: tools/check.cmd 'a or b'\n")
    project.run(0, "draft", "approve")
    (project.root / "ready").unlink()
    project.run(1, "settle")
    project.put("ready", "")
    project.run(0, "settle")


def main() -> None:
    scratch = Path(tempfile.mkdtemp())
    try:
        project = Project(Path(sys.argv[1]).resolve(), scratch / "project")
        for story in (session, loss, phase):
            story(project)
            print(f"{story.__name__}: as it should be")
    finally:
        shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
