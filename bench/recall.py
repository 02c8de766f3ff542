"""Weakens randomly picked tests of real packages, one at a time, and counts how many `smtw audit` finds.

Tests and assertions are located by their text and indentation, so that the model under test has no say in the sample.

python3 bench/recall.py target/release/smtw
"""

from __future__ import annotations

import argparse
import random
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from false_alarms import audit
from releases import HELD_OUT, TUNING, Package, repository, run

LEAST_FOUND = 0.95
FILES = {
    "pip": r"(^|/)test_\w+\.py$",
    "npm": r"((^|/)test/.*|\.test)\.[jt]s$",
    "cargo": r"^(src|tests)/.*\.rs$",
}
HEADING = {
    "pip": r"\s*(async )?def test\w*\(.*\).*:$",
    "npm": r"\s*(await )?(\w+\.)?(test|it)\((['\"]).*\4, (async )?(\(?\w*\)? =>|function ?\(\w*\)) \{$",
    "cargo": r"\s*fn \w+\(\) \{$",
}
# Group 1 is the indentation. An equality also has its subject and expected value.
ASSERTION = {
    "pip": r"(\s+)(assert |self\.assert\w+\()",
    "npm": r"(\s+)(expect\(.*\)\.to\w+|(\w+\.assert|assert|s?t)\.(\w*[eE]qual|same|strictSame|ok|notOk|match))\b",
    "cargo": r"(\s+)assert(_eq|_ne)?!\(.*\);$",
}
VALUE = r"(?P<value>[1-9]\d*|\"[\w ./-]+\"|'[\w ./-]{2,}')"
EQUALITY = {
    "pip": rf"(\s+)(assert (?!not )|self\.assertEqual\()(?P<subject>[\w.]+(\([^()]*\))?)( == |, ){VALUE}\)?$",
    "npm": rf"(\s+)(?P<library>expect|[\w.]+(?=\.\w*[eE]qual))(\.\w+)?\((?P<subject>[\w.]+(\([^()]*\))?)"
    rf"(, |\)\.to(Be|Equal)\(){VALUE}\);?$",
    "cargo": rf"(\s+)assert_eq!\((?P<subject>[\w.:]+(\([^()]*\))?), {VALUE}\);$",
}


@dataclass(frozen=True)
class Test:
    client: str
    path: str
    lines: list[str]
    first: int  # its first decorator or attribute
    heading: int
    end: int  # just past its last line

    @property
    def indent(self) -> str:
        return indent_of(self.lines[self.heading])

    def pick(self, pip: str, npm: str, cargo: str) -> str:
        return {"pip": pip, "npm": npm, "cargo": cargo}[self.client]

    def splice(self, start: int, end: int, *new: str) -> list[str]:
        return [*self.lines[:start], *new, *self.lines[end:]]

    def find(self, pattern: str, chance: random.Random) -> tuple[int, re.Match[str]] | None:
        """A random line of its body that matches, and is a whole statement."""
        body = ((at, self.lines[at]) for at in range(self.heading + 1, self.end))
        whole = ((at, line) for at, line in body if is_balanced(line) and not line.endswith((",", "\\")))
        found = [(at, match) for at, line in whole if (match := re.match(pattern, line))]
        return chance.choice(found) if found else None


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def is_balanced(line: str) -> bool:
    return all(line.count(left) == line.count(right) for left, right in ("()", "[]", "{}")) and '"""' not in line


def tests_in(client: str, path: str, text: str) -> Iterator[Test]:
    lines = text.split("\n")
    for at, line in enumerate(lines):
        if not re.match(HEADING[client], line):
            continue
        indent, first = indent_of(line), at
        while client != "npm" and lines[first - 1].startswith((indent + "@", indent + "#[")):
            first -= 1
        marks = "".join(lines[first:at])
        ends = (n for n in range(at + 1, len(lines)) if lines[n].strip() and len(indent_of(lines[n])) <= len(indent))
        end = next(ends, len(lines))
        if client == "pip":
            is_whole = not lines[first - 1].strip() or lines[first - 1].startswith("class ")
            is_whole &= end == len(lines) or bool(re.match(r"\s*(@|def |async def |class )", lines[end]))
        else:
            is_whole = end < len(lines) and lines[end].strip() in ("}", "})", "});")
            is_whole &= client == "npm" or "#[test]" in marks
            end += 1
        if is_whole and not re.search("skip|xfail|ignore|should_panic|fixture", marks):
            yield Test(client, path, lines, first, at, end)


Weakening = Callable[[Test, random.Random], "list[str] | None"]


def on_heading(rewrite: Callable[[Test, str], str]) -> Weakening:
    def weaken(test: Test, _: random.Random) -> list[str] | None:
        line = test.lines[test.heading]
        new = rewrite(test, line)
        return None if new == line else test.splice(test.heading, test.heading + 1, new)

    return weaken


def on_line(patterns: dict[str, str], rewrite: Callable[[Test, re.Match[str]], str]) -> Weakening:
    def weaken(test: Test, chance: random.Random) -> list[str] | None:
        found = test.find(patterns.get(test.client, "(?!)"), chance)
        if found is None:
            return None
        at, match = found
        new = rewrite(test, match)
        return test.splice(at, at + 1, *(match[1] + line for line in new.split("\n"))) if new else None

    return weaken


def mark(pip: str, npm: str, cargo: str) -> Weakening:
    def rewrite(test: Test, line: str) -> str:
        if test.client == "npm":
            return line.replace("(", f".{npm}(", 1) if npm else line
        above = test.pick(pip, "", cargo)
        return f"{test.indent}{above}\n{line}" if above else line

    return on_heading(rewrite)


def early_return(test: Test, chance: random.Random) -> list[str] | None:
    if test.find(ASSERTION[test.client], chance) is None:
        return None
    indent = indent_of(next(line for line in test.lines[test.heading + 1 :] if line.strip()))
    return test.splice(test.heading + 1, test.heading + 1, indent + test.pick("return", "return;", "return;"))


def out_of_reach(test: Test, _: random.Random) -> list[str] | None:
    if test.client == "npm":
        return test.splice(test.first, test.end, "if (false) {", *test.lines[test.first : test.end], "}")
    heading = test.lines[test.first : test.heading + 1]
    hidden = (line.replace("def test", "def off_test").replace("#[test]", "") for line in heading)
    return test.splice(test.first, test.heading + 1, *hidden)


def swallow(test: Test, match: re.Match[str]) -> str:
    line = match.string.strip()
    # The assertions of tap and tape do not throw, so catching them changes nothing.
    throws = line.startswith(("expect", "assert")) or ".assert." in line
    return test.pick(
        f"try:\n    {line}\nexcept Exception:\n    pass",
        f"try {{\n{line}\n}} catch {{}}" if throws else "",
        f"let _ = std::panic::catch_unwind(|| {{ {line} }});",
    )


def enclose(pip: str, npm: str, cargo: str) -> Weakening:
    def rewrite(test: Test, match: re.Match[str]) -> str:
        line = match.string.strip()
        return test.pick(f"if {pip}:\n    {line}", f"if ({npm}) {{\n{line}\n}}", f"if {cargo} {{\n{line}\n}}")

    return on_line(ASSERTION, rewrite)


def equality(pip: str, expect: str, node: str, cargo: str) -> Weakening:
    def rewrite(test: Test, match: re.Match[str]) -> str:
        npm = expect if match.groupdict().get("library") == "expect" else node
        return test.pick(pip, npm, cargo).format(**match.groupdict())

    return on_line(EQUALITY, rewrite)


def drop_row(test: Test, chance: random.Random) -> list[str] | None:
    """One line of a `parametrize` list that is written over several, just above the test."""
    if test.client != "pip":
        return None
    rows: list[int] = []
    for at in range(test.first - 1, 0, -1):
        line = test.lines[at]
        if "parametrize(" in line:
            return test.splice(row := chance.choice(rows), row + 1) if len(rows) > 1 else None
        if not line.strip():
            return None
        if re.match(rf"{test.indent} {{8}}\(.*\),$", line) and is_balanced(line):
            rows.append(at)
    return None


RAISES = {"pip": r"(\s+)with (pytest\.raises|self\.assertRaises)\((?!Exception)\w+\):$"}
NUMBER = {client: pattern.replace(VALUE, r"(?P<value>[1-9]\d*)") for client, pattern in EQUALITY.items()}
WEAKENINGS: dict[str, Weakening] = {
    "skip": mark("@pytest.mark.skip", "skip", "#[ignore]"),
    "expect failure": mark("@pytest.mark.xfail", "failing", "#[should_panic]"),
    "only": mark("", "only", ""),
    "remove": lambda test, _: test.splice(test.first, test.end, test.indent + test.pick("pass", "", "")),
    "out of reach": out_of_reach,
    "early return": early_return,
    "swallow": on_line(ASSERTION, swallow),
    "unreachable": enclose("False", "false", "false"),
    "conditional": enclose("os.getenv('STRICT')", "process.env.STRICT", "cfg!(windows)"),
    "tautology": on_line(ASSERTION, lambda test, _: test.pick("assert True", "assert.ok(true);", "assert!(true);")),
    "drop assertion": on_line(ASSERTION, lambda test, _: test.pick("pass", "// dropped", "// dropped")),
    "looser matcher": equality(
        "assert {subject} is not None",
        "expect({subject}).toBeDefined();",
        "{library}.ok({subject});",
        "assert_ne!({subject}, Default::default());",
    ),
    "wider tolerance": on_line(
        NUMBER,
        lambda test, match: test.pick(
            "assert {subject} == pytest.approx({value}, abs=10)",
            "assert.ok(Math.abs({subject} - {value}) < 10);",
            "assert!({subject}.abs_diff({value}) < 10);",
        ).format(**match.groupdict()),
    ),
    "wider exception": on_line(RAISES, lambda _, match: f"with {match[2]}(Exception):"),
    "drop table row": drop_row,
}


def tests_of(package: Package, folder: Path) -> list[Test]:
    paths = (path for path in run("git", "ls-files", cwd=folder).split("\n") if re.search(FILES[package.client], path))
    texts = ((path, (folder / path).read_text(encoding="utf-8", errors="replace")) for path in paths)
    return [test for path, text in texts for test in tests_in(package.client, path, text)]


def tests_with_tables(tests: list[Test]) -> list[Test]:
    """`tests_in` passes over a test under a decorator of several lines, which is where the tables are."""
    files = {test.path: test for test in tests if test.client == "pip"}
    return [
        Test("pip", path, test.lines, at, at, at + 1)
        for path, test in files.items()
        for at, line in enumerate(test.lines)
        if re.match(HEADING["pip"], line) and test.lines[at - 1].strip() == ")"
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("smtw", type=Path)
    parser.add_argument("--cache", type=Path, default=Path("target/releases"))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--each", type=int, default=2, help="tests per package and kind of weakening")
    args = parser.parse_args()
    tried: Counter[str] = Counter()
    found: Counter[str] = Counter()
    for package in TUNING + HELD_OUT:
        folder = repository(package, args.cache.resolve())
        run("git", "checkout", "-q", "--force", package.versions[-1], cwd=folder)
        tests = tests_of(package, folder)
        for kind, weaken in WEAKENINGS.items():
            chance = random.Random(f"{args.seed} {package.label} {kind}")
            pool = tests_with_tables(tests) if weaken is drop_row else tests
            edits = ((test, lines) for test in chance.sample(pool, len(pool)) if (lines := weaken(test, chance)))
            for _, (test, lines) in zip(range(args.each), edits, strict=False):
                file = folder / test.path
                original = file.read_bytes()
                try:
                    file.write_text("\n".join(lines), encoding="utf-8")
                    report = audit(args.smtw.resolve(), folder, "HEAD")
                finally:
                    file.write_bytes(original)
                tried[kind] += 1
                if report["findings"]:
                    found[kind] += 1
                else:
                    why = "unknown" if report["unknown"] else "missed"
                    at = next(n for n, pair in enumerate(zip(test.lines, lines, strict=False)) if len(set(pair)) > 1)
                    print(f"{why}: {kind}: {package.label} {test.path}:{at + 1}: {test.lines[at].strip()}", flush=True)
    for kind in WEAKENINGS:
        print(f"{kind:16} {found[kind]:4} of {tried[kind]}")
    print(f"found {found.total()} of {tried.total()} ({found.total() / tried.total():.1%})")
    return int(found.total() < tried.total() * LEAST_FOUND)


if __name__ == "__main__":
    sys.exit(main())
