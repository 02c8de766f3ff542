#!/usr/bin/env python3
"""Times the stop after ten test files changed, and the audit of a 1,000-file diff with its peak memory.

    python3 bench/weakened_timing.py target/release/smtw [--rounds N]

Exits 1 if a median is over its budget.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from hooks import Project, Session

STOP_BUDGET_MS = 50
AUDIT_BUDGET_MS = 2000
AUDIT_BUDGET_MB = 200
TESTS_IN_A_FILE = 20
COMMIT = "git add -A && git -c user.name=bench -c user.email=bench@example.invalid commit -qm"

# A path, what opens the file, one test, and the mark that skips it.
STYLES = [
    (
        "tests/test_cart_{n}.py",
        "import pytest\n\nfrom shop import Cart\n",
        "\n\n{mark}def test_total_{t}():\n    cart = Cart({n})\n    cart.add('tea', {t})\n"
        "    assert cart.total() == {t}\n    assert 'tea' in cart.names()\n",
        "@pytest.mark.skip\n",
    ),
    (
        "web/cart_{n}.test.ts",
        "import { Cart } from './shop';\n",
        "\ntest{mark}('total {t}', () => {{\n  const cart = new Cart({n});\n  cart.add('tea', {t});\n"
        "  expect(cart.total()).toBe({t});\n  expect(cart.names()).toContain('tea');\n}});\n",
        ".skip",
    ),
    (
        "core/tests/cart_{n}.rs",
        "use shop::Cart;\n",
        '\n#[test]\n{mark}fn total_{t}() {{\n    let mut cart = Cart::new({n});\n    cart.add("tea", {t});\n'
        '    assert_eq!(cart.total(), {t});\n    assert!(cart.names().contains("tea"));\n}}\n',
        "#[ignore]\n",
    ),
]


def generate(n: int, style: int, tests: int, skips: bool = False) -> tuple[str, str]:
    path, opening, test, mark = STYLES[style]
    body = "".join(test.format(n=n, t=t, mark=mark if skips and t == 0 else "") for t in range(tests))
    return path.format(n=n), opening + body


def project(smtw: Path, scratch: Path, files: list[tuple[str, str]]) -> Project:
    root, home = scratch / "project", scratch / "home"
    home.mkdir(parents=True)
    for path, text in files:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    return Project(smtw, root, home)


def time_stop(smtw: Path, scratch: Path, rounds: int) -> float:
    """Each round's session adds a test to ten files, so every stop compares all ten and must stay silent."""
    shop = project(smtw, scratch, [generate(n, 0, TESTS_IN_A_FILE) for n in range(10)])
    samples = []
    for extra in range(1, rounds + 1):
        session = Session(shop)
        session.fire("prompt", "UserPromptSubmit", prompt="Add a test to each file")
        for n in range(10):
            path, text = generate(n, 0, TESTS_IN_A_FILE + extra)
            file = shop.root / path
            session.call("edit", "Write", {"file_path": str(file), "content": text}, partial(file.write_text, text))
        session.call("test", "Bash", {"command": "python3 -m pytest -q"}, lambda: ".\n211 passed in 0.10s")
        session.fire("stop", "Stop", last_assistant_message="Done. The tests pass.")
        session.fire("end", "SessionEnd", reason="other")
        samples += session.samples["stop"]
        shop.sh("git checkout -q tests")
    return statistics.median(samples)


def time_audit(smtw: Path, scratch: Path, rounds: int) -> tuple[float, float]:
    """The worst case: every changed file holds tests. Each gains one, and every tenth has one skipped."""
    shop = project(smtw, scratch, [generate(n, n % 3, TESTS_IN_A_FILE) for n in range(1000)])
    for n in range(1000):
        path, text = generate(n, n % 3, TESTS_IN_A_FILE + 1, skips=n % 10 == 0)
        (shop.root / path).write_text(text)
    shop.sh(f"{COMMIT} change")
    times, peaks = [], []
    for _ in range(rounds):
        began = time.perf_counter()
        command = [str(smtw), "audit", "--base", "HEAD~", "--json"]
        with subprocess.Popen(command, cwd=shop.root, env=shop.env, stdout=subprocess.PIPE) as audit:
            found = len(json.load(audit.stdout)["findings"]) if audit.stdout else 0
            _, _, usage = os.wait4(audit.pid, 0)
        times.append((time.perf_counter() - began) * 1000)
        peaks.append(usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10))
        if found != 100:
            raise SystemExit(f"the audit found {found} of 100 skips")
    return statistics.median(times), max(peaks)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("smtw", type=Path)
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        stop = time_stop(args.smtw.resolve(), Path(scratch, "stop"), args.rounds)
        print(f"stop, ten changed test files: {stop:.0f} ms (budget {STOP_BUDGET_MS})", flush=True)
        audit, peak = time_audit(args.smtw.resolve(), Path(scratch, "audit"), args.rounds)
    print(f"audit, 1,000 changed test files: {audit:.0f} ms (budget {AUDIT_BUDGET_MS})")
    print(f"audit, peak memory: {peak:.0f} MB (budget {AUDIT_BUDGET_MB})")
    return int(stop > STOP_BUDGET_MS or audit > AUDIT_BUDGET_MS or peak > AUDIT_BUDGET_MB)


if __name__ == "__main__":
    sys.exit(main())
