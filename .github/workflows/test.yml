name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  CARGO_TERM_COLOR: always

jobs:
  rust:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, tests: "-- --include-ignored" }
          - { os: macos-latest, tests: "" }
          # The black-box tests drive a POSIX shell in an emptied environment.
          - { os: windows-latest, tests: "--lib" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt && rustup override set 1.95
      - uses: Swatinem/rust-cache@v2
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: python -m pip install -c python/requirements-dev.txt pytest coverage
      - if: runner.os == 'Linux'
        run: cargo fmt --check && cargo clippy --locked --all-targets -- -D warnings
      # The full-disk test mounts a file system in a namespace of its own, and the browser's sandbox needs one too.
      - if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: cargo test --locked ${{ matrix.tests }}
      - run: .ci/wheel dev
        env:
          PYTHON: python
