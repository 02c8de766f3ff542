- id: smtw-audit
  name: smtw audit
  description: Refuses a commit that skips, removes or loosens a test without a `smtw:` allow comment.
  entry: smtw audit
  args: [--base, HEAD]
  language: rust
  pass_filenames: false
  # A commit that only deletes a test file has no file to pass.
  always_run: true
  stages: [pre-commit]
