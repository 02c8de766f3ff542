"""`python -m smtw`."""

from smtw import become

if __name__ == "__main__":
    become()
