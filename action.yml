name: git-crosscheck
description: Prove dumps, a source archive or the packages of a lock file true or false against Git
branding:
  icon: check-square
  color: green

inputs:
  command:
    description: dumps, source or packages
    default: dumps
  paths:
    description: What to check, one path or shell glob on each line. source takes one archive, and packages by default every tracked lock file
    default: ""
  repo:
    description: The clone to check against. By default the checkout, except for packages
    default: ""
  rev:
    description: For source, the commit or tag that the archive should hold
    default: HEAD
  since:
    description: For packages, check only what changed since this revision
    default: ""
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
    description: Whether to fetch the clone's history, branches, tags and notes first, and the files and repositories of packages (true or false)
    default: "true"

outputs:
  verdict:
    description: verified, mismatch, invalid or unverifiable
    value: ${{ steps.check.outputs.verdict }}

runs:
  using: composite
  steps:
    - id: download
      shell: bash
      env:
        REPOSITORY: ${{ github.action_repository }}
      run: |
        status=3
        # An action that is used from a local path has no repository.
        if [ -n "$REPOSITORY" ]; then
          status=0
          "$GITHUB_ACTION_PATH/scripts/download.sh" "$GITHUB_SERVER_URL/$REPOSITORY" "$RUNNER_TEMP/git-crosscheck/bin" || status=$?
        fi
        # 3 means that no release has this commit's program. A download that is corrupt fails the job.
        if [ "$status" != 3 ]; then exit "$status"; fi
        sources=$("$GITHUB_ACTION_PATH/scripts/identify.sh" sources)
        echo "build=git-crosscheck-${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH-$sources" >> "$GITHUB_OUTPUT"

    # Any job of a pull request or a branch can write to the cache that its later runs read first.
    # So only the default branch takes the program or the clones from there.
    - id: trusted
      if: github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
      shell: bash
      run: echo cache=true >> "$GITHUB_OUTPUT"

    - id: cache
      if: steps.trusted.outputs.cache && steps.download.outputs.build != ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/git-crosscheck
        key: ${{ steps.download.outputs.build }}

    - id: install
      if: steps.download.outputs.build != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        # From here, the checked repository's rust-toolchain.toml and .cargo/config.toml run nothing.
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path . --root "$RUNNER_TEMP/git-crosscheck"

    # Saved before the check, so that a failing check does not cost the next run a build.
    - if: steps.trusted.outputs.cache && steps.install.outcome == 'success'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/git-crosscheck
        key: ${{ steps.download.outputs.build }}

    - id: fetch
      if: inputs.fetch == 'true'
      shell: bash
      env:
        REPO: ${{ inputs.repo }}
      run: |
        cd -- "${REPO:-.}"
        deepen=
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then deepen=--unshallow; fi
        # Forced, because a checkout may have replaced an annotated tag with its commit.
        git fetch --quiet --no-recurse-submodules $deepen origin \
          '+refs/heads/*:refs/remotes/origin/*' '+refs/tags/*:refs/tags/*' '+refs/notes/*:refs/notes/*'

    - id: clones
      if: steps.trusted.outputs.cache && inputs.command == 'packages'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/git-crosscheck-clones
        key: git-crosscheck-clones-${{ hashFiles(inputs.paths || '**/*.lock', '**/*-lock.*', '**/npm-shrinkwrap.json', '**/pylock*.toml', '**/requirements*.txt', '**/go.sum', '**/Package.resolved', '.github/workflows/*', '.pre-commit-config.yaml') }}
        restore-keys: git-crosscheck-clones-

    - id: check
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        PATHS: ${{ inputs.paths }}
        REPO: ${{ inputs.repo }}
        REV: ${{ inputs.rev }}
        SINCE: ${{ inputs.since }}
        FETCH: ${{ inputs.fetch }}
        ARGS: ${{ inputs.args }}
        FORMAT: ${{ inputs.format }}
        OUTPUT: ${{ inputs.output }}
      run: |
        case $COMMAND in
          dumps) flags=("--repo=${REPO:-.}") ;;
          source) flags=("--repo=${REPO:-.}" "--rev=$REV") ;;
          packages)
            flags=("--clones=$RUNNER_TEMP/git-crosscheck-clones")
            # The checkout holds a pull request's commits, so by default it vouches for no package.
            if [ -n "$REPO" ]; then flags+=("--repo=$REPO"); fi
            if [ "$FETCH" = true ]; then flags+=(--fetch); fi ;;
          *) echo "::error::command must be dumps, source or packages"; exit 2 ;;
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

        if [ -n "$SINCE" ]; then
          if ! base=$(git rev-parse --quiet --verify --end-of-options "$SINCE^{commit}"); then
            echo "::error::since needs a revision that the checkout has"; exit 2
          fi
          # --since would take such a file for the earlier lock file, and a pull request can add one.
          if [ -e "$base" ]; then echo "::error::the checkout has a file named $base"; exit 2; fi
          flags+=("--since=$base" --diff)
        fi

        report=${OUTPUT:-$(mktemp "$RUNNER_TEMP/report.XXXXXX")}
        # A link that the checkout holds must not lead the report onto a file elsewhere.
        if [[ $report != /* && -L $report ]]; then rm -- "$report"; fi
        status=0
        PATH=$RUNNER_TEMP/git-crosscheck/bin:$PATH git-crosscheck "$COMMAND" --color=always \
          "--format=$FORMAT" "--output=$report" "${flags[@]}" -- "${paths[@]}" || status=$?
        if [ "$FORMAT" = github ] && [ -f "$report" ]; then sed -n '/^::/p' < "$report"; fi

        verdicts=(verified mismatch invalid unverifiable)
        echo "verdict=${verdicts[$status]:-invalid}" >> "$GITHUB_OUTPUT"
        exit "$status"

    # After a failing check too, since the next run needs the same clones.
    - if: ${{ !cancelled() && steps.clones.outcome == 'success' && steps.clones.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/git-crosscheck-clones
        key: ${{ steps.clones.outputs.cache-primary-key }}
