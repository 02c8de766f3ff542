- id: smtw-audit
  name: smtw audit
  description: Refuses a commit that weakens a test or another check without a `smtw:` allow comment.
  entry: smtw audit
  args: [--base, HEAD]
  # pip builds the binary from Cargo.lock, which pre-commit's `rust` language would ignore.
  language: python
  pass_filenames: false
  # A commit that only deletes a test file has no file to pass.
  always_run: true
  stages: [pre-commit]
