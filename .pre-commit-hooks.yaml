- id: git-crosscheck-dumps
  name: Check Gitiles dumps against the clone
  entry: git-crosscheck dumps
  language: rust
  files: ^dumps/
  # One process uses every core, and reports each cause once.
  require_serial: true

- id: git-crosscheck-source
  name: Check a source archive against its commit
  entry: git-crosscheck source
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-push, manual]

- id: git-crosscheck-packages
  name: Check locked packages against their repositories
  entry: git-crosscheck packages --fetch
  language: rust
  files: (^|/)(Cargo\.lock|uv\.lock|poetry\.lock|pylock(\.[^./]+)?\.toml|package-lock\.json|npm-shrinkwrap\.json)$
  require_serial: true
