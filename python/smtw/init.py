"""`smtw init`."""

from collections.abc import Sequence

from smtw import become, run


def main(argv: Sequence[str] | None = None) -> int:
    return run("init", argv=argv)


if __name__ == "__main__":
    become("init")
