"""The whole command line."""

from collections.abc import Sequence

from smtw import become, run


def main(argv: Sequence[str] | None = None) -> int:
    return run(argv=argv)


if __name__ == "__main__":
    become()
