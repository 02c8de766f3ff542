"""Counts false alarms on honest code: real packages, audited as if just written to pass their tests.

The baseline holds only a package's tests, so every table and branch in its source is new, and every test is old.

python3 bench/shortcuts.py target/release/smtw
"""

from __future__ import annotations

import argparse
import re
import sys
from collections import Counter
from pathlib import Path

from false_alarms import audit
from releases import HELD_OUT, TUNING, repository, run

MOST_FILES = 0.005
CODE = re.compile(r"\.(py|[cm]?[jt]sx?|rs|go|java)$")
TEST = re.compile(r"(^|/)(tests?|__tests__|testing)/|(^|/)(test_|conftest)|[._]test\.")


def tests_only(folder: Path, source: list[str]) -> str:
    """A commit that lacks the source, with HEAD on a child of it that has everything."""
    whole = run("git", "rev-parse", "HEAD^{tree}", cwd=folder).strip()
    run("git", "update-index", "--force-remove", "--", *source, cwd=folder)
    base = run("git", "commit-tree", "-m", "Tests", run("git", "write-tree", cwd=folder).strip(), cwd=folder).strip()
    head = run("git", "commit-tree", "-m", "Source", "-p", base, whole, cwd=folder).strip()
    run("git", "checkout", "-q", "--force", "--detach", head, cwd=folder)
    return base


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("smtw", type=Path)
    parser.add_argument("--cache", type=Path, default=Path("target/releases"))
    parser.add_argument("more", type=Path, nargs="*", help="scratch clones to audit in place of the packages")
    args = parser.parse_intermixed_args()
    counts: Counter[str] = Counter()
    for folder in args.more or [repository(package, args.cache.resolve()) for package in TUNING + HELD_OUT]:
        files = run("git", "ls-files", "-z", cwd=folder).split("\0")
        source = [path for path in files if CODE.search(path) and not TEST.search(path)]
        findings = audit(args.smtw.resolve(), folder, tests_only(folder, source))["findings"]
        counts.update(packages=1, files=len(source), alarms=len({finding["file"] for finding in findings}))
        for finding in findings:
            print(f"{folder.name} {finding['file']}:{finding['line']} {finding['kind']}: {finding['new']}", flush=True)
    print(f"{counts['alarms']} of {counts['files']} source files in {counts['packages']} packages raised an alarm")
    return int(counts["alarms"] > counts["files"] * MOST_FILES)


if __name__ == "__main__":
    sys.exit(main())
