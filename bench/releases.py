"""Consecutive releases of packages that ship their tests, each unpacked as the commits of a git repository."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Package:
    client: str
    name: str
    versions: tuple[str, ...]

    @property
    def label(self) -> str:
        return f"{self.client}-{self.name}"


def table(text: str) -> list[Package]:
    rows = (line.split() for line in text.strip().splitlines())
    return [Package(client, name, tuple(versions)) for client, name, *versions in rows]


# The rules were corrected against the findings in these.
TUNING = table("""
pip click 8.1.3 8.1.4 8.1.5 8.1.6 8.1.7 8.1.8
pip flask 2.3.3 3.0.0 3.0.1
pip jinja2 3.1.3 3.1.4 3.1.5
pip packaging 23.2 24.0 24.1 24.2
pip attrs 23.1.0 23.2.0 24.1.0
pip more-itertools 10.2.0 10.3.0 10.4.0
pip httpx 0.26.0 0.27.0 0.27.1 0.27.2 0.28.0
pip marshmallow 3.21.3 3.22.0 3.23.0
pip werkzeug 3.0.6 3.1.0 3.1.1
cargo semver 1.0.22 1.0.23 1.0.24
cargo itertools 0.12.0 0.12.1 0.13.0 0.14.0
cargo bytes 1.6.1 1.7.0 1.7.1 1.7.2
cargo url 2.4.1 2.5.0 2.5.1
cargo indexmap 2.5.0 2.6.0 2.7.0
cargo chrono 0.4.33 0.4.34 0.4.35
cargo anyhow 1.0.86 1.0.87 1.0.88
npm qs 6.11.2 6.12.0 6.12.1
npm fastify 5.0.0 5.1.0 5.2.0
npm pino 9.4.0 9.5.0 9.6.0
npm find-my-way 8.2.2 9.0.0 9.0.1 9.1.0
npm fast-json-stringify 5.16.1 6.0.0 6.0.1
npm zod 4.0.17 4.1.0 4.1.1
pip starlette 0.37.2 0.38.0 0.38.1
pip pluggy 1.3.0 1.4.0 1.5.0
pip cachetools 5.3.3 5.4.0 5.5.0
pip urllib3 2.1.0 2.2.0 2.2.1
pip sqlparse 0.4.4 0.5.0 0.5.1
pip tomlkit 0.12.5 0.13.0 0.13.1
cargo uuid 1.8.0 1.9.0 1.9.1
cargo http 1.0.0 1.1.0 1.2.0
cargo serde_json 1.0.127 1.0.128 1.0.129
cargo hashbrown 0.14.5 0.15.0 0.15.1
npm avvio 8.4.0 9.0.0 9.1.0
npm light-my-request 6.0.0 6.1.0 6.2.0 6.3.0
npm sonic-boom 4.0.1 4.1.0 4.2.0
npm object-inspect 1.13.1 1.13.2 1.13.3
""")

# These were first audited after that, so their first figure estimates the rate on new code.
HELD_OUT = table("""
cargo smallvec 1.13.1 1.13.2 1.14.0 1.15.0
cargo csv 1.2.2 1.3.0 1.3.1
cargo bitflags 2.4.2 2.5.0 2.6.0
cargo base64 0.21.5 0.21.6 0.21.7 0.22.0
cargo textwrap 0.15.2 0.16.0 0.16.1
npm fastify-plugin 4.5.1 5.0.0 5.0.1
npm thread-stream 2.7.0 3.0.0 3.0.1 3.0.2 3.1.0
npm pino-pretty 11.2.2 11.3.0 12.0.0 12.1.0 13.0.0
pip itsdangerous 2.1.2 2.2.0
pip pyjwt 2.8.0 2.9.0 2.10.0
pip wheel 0.42.0 0.43.0 0.44.0 0.45.0
pip tenacity 8.3.0 8.4.0 8.4.1 8.4.2 8.5.0
""")


def run(*command: str | Path, cwd: Path) -> str:
    identity = {
        f"GIT_{role}_{key}": value
        for role in ("AUTHOR", "COMMITTER")
        for key, value in (("NAME", "bench"), ("EMAIL", "bench@example.invalid"))
    }
    done = subprocess.run(command, cwd=cwd, env={**os.environ, **identity}, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))}: {done.stderr.strip()[-600:]}")
    return done.stdout


def download(package: Package, version: str, folder: Path) -> Path:
    """The source archive of one release, fetched by its ecosystem's own client."""
    name = package.name
    if package.client == "cargo":
        run("cargo", "info", f"{name}@{version}", cwd=folder)
        home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
        return next(home.glob(f"registry/cache/*/{name}-{version}.crate"))
    if package.client == "npm":
        run("npm", "pack", "--ignore-scripts", f"{name}@{version}", cwd=folder)
    else:
        run(sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", name, f"{name}=={version}", cwd=folder)
    return next(folder.iterdir())


def repository(package: Package, cache: Path) -> Path:
    """A repository with one commit per release, tagged with its version. It is built once."""
    home = cache / package.label
    if home.exists():
        return home
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        git_dir = Path(scratch, "git")
        run("git", "init", "-q", "-b", "main", "--separate-git-dir", git_dir, "seed", cwd=Path(scratch))
        for version in package.versions:
            fetched, unpacked = Path(scratch, f"fetched-{version}"), Path(scratch, version)
            fetched.mkdir()
            with tarfile.open(download(package, version, fetched)) as archive:
                archive.extractall(unpacked, filter="data")
            top = next(unpacked.iterdir())
            git_dir = git_dir.rename(top / ".git")
            # Archives give every file one fixed time, so the index must not be trusted from one release to the next.
            run("git", "read-tree", "--empty", cwd=top)
            run("git", "add", "--all", "--force", cwd=top)
            run("git", "commit", "-q", "--allow-empty", "-m", f"Release {version}", cwd=top)
            run("git", "tag", version, cwd=top)
        shutil.move(top, home)
    return home
