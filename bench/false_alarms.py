"""Audits consecutive releases of real packages, and scores each finding by its label in `false_alarms.tsv`.

python3 bench/false_alarms.py target/release/smtw
"""

from __future__ import annotations

import argparse
import csv
import itertools
import json
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from releases import HELD_OUT, TUNING, Package, repository, run

LABELS = Path(__file__).with_suffix(".tsv")
MOST_WRONG = 1 / 20


def audit(smtw: Path, folder: Path, base: str) -> dict[str, Any]:
    command = [str(smtw), "audit", "--json", "--base", base]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        raise RuntimeError(f"{folder}: {done.stderr}")
    report: dict[str, Any] = json.loads(done.stdout)
    return report


def audits(smtw: Path, package: Package, cache: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    folder = repository(package, cache)
    for old, new in itertools.pairwise(package.versions):
        run("git", "checkout", "-q", "--force", new, cwd=folder)
        yield new, audit(smtw, folder, old)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("smtw", type=Path)
    parser.add_argument("--cache", type=Path, default=Path("target/releases"))
    parser.add_argument("--set", choices=("tuning", "held-out"), help="only these packages")
    args = parser.parse_args()
    with LABELS.open(encoding="utf-8") as file:
        labels = {row["finding"]: row["label"] for row in csv.DictReader(file, delimiter="\t")}

    total: Counter[str] = Counter()
    for name, packages in (("tuning", TUNING), ("held-out", HELD_OUT)):
        if args.set not in (None, name):
            continue
        counts: Counter[str] = Counter()
        for package in packages:
            for version, report in audits(args.smtw.resolve(), package, args.cache.resolve()):
                counts.update(releases=1, unknown=len(report["unknown"]))
                for finding in report["findings"]:
                    key = f"{package.label} {version} {finding['file']}:{finding['line']} {finding['kind']}"
                    label = labels.get(key, "unlabelled")
                    counts[label] += 1
                    if label != "right":
                        tests = ", ".join(test["name"] for test in finding["tests"][:3])
                        print(f"{label}: {key} [{tests}]\n  - {finding['old']}\n  + {finding['new']}")
        print(f"{name}: {len(packages)} packages, {dict(sorted(counts.items()))}")
        total += counts
    doubtful = total["wrong"] + total["unlabelled"]
    findings = doubtful + total["right"]
    print(f"{doubtful} of {findings} findings are wrong or unlabelled")
    return int(findings == 0 or doubtful > findings * MOST_WRONG)


if __name__ == "__main__":
    sys.exit(main())
