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
  pass_filenames: false
  # Any of these starts a check of all the tracked lock files.
  files: ([.-]lock(b|file|ed)?(\.\w+)?|(pylock|shrinkwrap)[^/]*|(requirements|constraints).*|\.(txt|in|patch|resolved|freeze|snapshot)|(package|maven_install)\.json|(Cargo|pyproject|Manifest)\.toml|pnpm-[^/]*|go\.(sum|mod|work(\.sum)?)|\.accept|\.gitmodules|(\.github/workflows/.*|action|\.pre-commit-config)\.ya?ml)$
