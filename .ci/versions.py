"""Fails unless the crate, the installed wheel, its binary and the plugin have one version. Run from the checkout."""

import json
import subprocess
import sys
from pathlib import Path

import smtw


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, encoding="utf-8").strip()


def main() -> int:
    packages = json.loads(output("cargo", "metadata", "--no-deps", "--format-version=1"))["packages"]
    versions = {
        "crate": next(package["version"] for package in packages if package["name"] == "smtw"),
        "wheel": smtw.__version__,
        "binary": output(smtw.find_binary(), "version"),
        "plugin": json.loads(Path("plugin/.claude-plugin/plugin.json").read_bytes())["version"],
    }
    for listed in json.loads(Path(".claude-plugin/marketplace.json").read_bytes())["plugins"]:
        if "version" in listed:
            versions["marketplace"] = listed["version"]
    print(", ".join(f"{name} {version}" for name, version in versions.items()))
    return 0 if len(set(versions.values())) == 1 else 1


if __name__ == "__main__":
    sys.exit(main())
