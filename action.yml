name: git-crosscheck
description: Prove Gitiles JSON dumps or a source archive true or false against a Git clone
branding:
  icon: check-square
  color: green

inputs:
  command:
    description: dumps or source
    default: dumps
  paths:
    description: What to check, one path or shell glob on each line. source takes one archive
    required: true
  repo:
    description: The clone to check against
    default: .
  rev:
    description: For source, the commit or tag that the archive should hold
    default: HEAD
  args:
    description: Further flags, separated by white space, such as --covers origin/main
    default: ""
  format:
    description: github for annotations and a job summary, or json, junit, sarif or human
    default: github
  output:
    description: The file for the report. The log gets the one for people in any case
    default: ""
  fetch:
    description: Whether to fetch the clone's history, branches, tags and notes first (true or false)
    default: "true"

outputs:
  verdict:
    description: verified, mismatch, invalid or unverifiable
    value: ${{ steps.check.outputs.verdict }}

runs:
  using: composite
  steps:
    - id: build
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        sources=$(find Cargo.toml Cargo.lock src -type f | LC_ALL=C sort | xargs cat | git hash-object --stdin)
        echo "key=git-crosscheck-${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH-$sources" >> "$GITHUB_OUTPUT"

    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/git-crosscheck
        key: ${{ steps.build.outputs.key }}

    - id: install
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        # From here, the checked repository's rust-toolchain.toml does not choose the compiler.
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path . --root "$RUNNER_TEMP/git-crosscheck"

    # Saved before the check, so that a failing check does not cost the next run a build.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/git-crosscheck
        key: ${{ steps.build.outputs.key }}

    - id: fetch
      if: inputs.fetch == 'true'
      shell: bash
      env:
        REPO: ${{ inputs.repo }}
      run: |
        cd -- "$REPO"
        deepen=
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then deepen=--unshallow; fi
        # Forced, because a checkout may have replaced an annotated tag with its commit.
        git fetch --quiet --no-recurse-submodules $deepen origin \
          '+refs/heads/*:refs/remotes/origin/*' '+refs/tags/*:refs/tags/*' '+refs/notes/*:refs/notes/*'

    - id: check
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        PATHS: ${{ inputs.paths }}
        REPO: ${{ inputs.repo }}
        REV: ${{ inputs.rev }}
        ARGS: ${{ inputs.args }}
        FORMAT: ${{ inputs.format }}
        OUTPUT: ${{ inputs.output }}
      run: |
        case $COMMAND in
          dumps) flags=() ;;
          source) flags=("--rev=$REV") ;;
          *) echo "::error::command must be dumps or source"; exit 2 ;;
        esac
        set -f
        # shellcheck disable=SC2206 # Split at white space, without globbing.
        flags+=($ARGS)
        set +f
        # Otherwise ** is read as *, which skips the deeper files. The Bash 3 of macOS cannot do better.
        if [[ $PATHS == *'**'* ]] && ! shopt -s globstar dotglob; then
          echo "::error::** needs Bash 4; name the directory, and select files with --include"; exit 2
        fi
        IFS=$'\n'
        # shellcheck disable=SC2206 # Split at line ends, with globbing.
        paths=($PATHS)

        report=${OUTPUT:-$(mktemp "$RUNNER_TEMP/report.XXXXXX")}
        status=0
        PATH=$RUNNER_TEMP/git-crosscheck/bin:$PATH git-crosscheck "$COMMAND" "--repo=$REPO" --color=always \
          "--format=$FORMAT" "--output=$report" "${flags[@]}" -- "${paths[@]}" || status=$?
        if [ "$FORMAT" = github ] && [ -f "$report" ]; then sed -n '/^::/p' < "$report"; fi

        verdicts=(verified mismatch invalid unverifiable)
        echo "verdict=${verdicts[$status]:-invalid}" >> "$GITHUB_OUTPUT"
        exit "$status"
