"""Audits real commits that touch tests, each against its parent, and scores the findings by `commits.tsv`.

A test counts once in a commit, however many findings it has. None of the repositories' code is run.

python3 bench/commits.py target/release/smtw
"""

from __future__ import annotations

import argparse
import csv
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from false_alarms import audit
from releases import run

LABELS = Path(__file__).with_suffix(".tsv")
# Each repository, and the commit to count back from.
TIPS = {
    "pallets/click": "2c8cd3ac958a7eb316d67f2d316c27086c4c0369",
    "gin-gonic/gin": "dcaa4296d111981ffb31ac3eba90bb63e1eb5ab9",
    "google/gson": "9835b6f90192f79cdf5300c528fc6212455fb6c1",
}
TEST_FILE = re.compile(r"(^|/)tests?/|_test\.go$")


def commits(clone: Path, tip: str, count: int) -> list[str]:
    log = run("git", "log", "--no-merges", "--min-parents=1", "--format=%x00%H", "--name-only", tip, cwd=clone)
    entries = (entry.split("\n") for entry in log.split("\0")[1:])
    return [commit for commit, *files in entries if any(map(TEST_FILE.search, files))][:count]


def subject(finding: dict[str, Any]) -> str:
    """A finding on several tests at once is about their file."""
    tests = finding["tests"]
    return f"{finding['file']} {tests[0]['name'] if len(tests) == 1 else '-'}"


def score(smtw: Path, name: str, clone: Path, count: int, labels: dict[str, str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for commit in commits(clone, TIPS[name], count):
        run("git", "checkout", "-q", "--force", "--detach", commit, cwd=clone)
        findings = audit(smtw, clone, f"{commit}^")["findings"]
        is_sure = any(finding["certainty"] == "sure" for finding in findings)
        counts.update(commits=1, failing=bool(findings), failing_on_sure=is_sure)
        findings.sort(key=lambda finding: finding["certainty"] == "sure")
        for about, finding in {subject(finding): finding for finding in findings}.items():
            key = f"{name} {commit[:8]} {about}"
            label = labels.get(key, "unlabelled")
            counts.update([label, f"{label}_sure"] if finding["certainty"] == "sure" else [label])
            if label != "right":
                print(f"{label}: {key}: {finding['kind']}, {finding['certainty']}")
                print(f"  - {finding['old']}\n  + {finding['new']}", flush=True)
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("smtw", type=Path)
    parser.add_argument("--count", type=int, default=100, help="commits of each repository")
    parser.add_argument("--mirrors", type=Path, help="a folder with a git directory OWNER+NAME/repo for each")
    args = parser.parse_args()
    with LABELS.open(encoding="utf-8") as file:
        labels = {row["finding"]: row["label"] for row in csv.DictReader(file, delimiter="\t")}
    total: Counter[str] = Counter()
    for name in TIPS:
        source = args.mirrors / name.replace("/", "+") / "repo" if args.mirrors else f"https://github.com/{name}"
        with tempfile.TemporaryDirectory() as scratch:
            run("git", "clone", "-q", "--no-checkout", source, scratch, cwd=Path.cwd())
            counts = score(args.smtw.resolve(), name, Path(scratch), args.count, labels)
        print(f"{name}: {dict(sorted(counts.items()))}")
        total += counts
    print(f"all: {dict(sorted(total.items()))}")
    return int(total["unlabelled"] > 0)


if __name__ == "__main__":
    sys.exit(main())
