"""`smtw check --design`, which does this module's former work."""

from collections.abc import Sequence

from smtw import become, run


def main(argv: Sequence[str] | None = None) -> int:
    return run("check", "--design", argv=argv)


if __name__ == "__main__":
    become("check", "--design")
