# Builds the programs and wheels of a tag, and publishes them as its release.
name: release
on:
  push:
    tags: ["v*"]
permissions: {}

jobs:
  draft:
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          test "$GITHUB_REF_NAME" = "v$(scripts/identify.sh version)"
          scripts/identify.sh sources > sources.txt
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file CHANGELOG.md sources.txt

  build:
    needs: draft
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    permissions:
      contents: write
      id-token: write
      attestations: write
    defaults:
      run:
        shell: bash
    env:
      # The C library is linked in, so that one program serves every distribution.
      RUSTFLAGS: ${{ !contains(matrix.target, 'apple') && '-C target-feature=+crt-static' || '' }}
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: rustup default 1.95
      - id: archive
        uses: taiki-e/upload-rust-binary-action@f0d45ae91ee7b8ee928de7a9d04d893a08bcbec6 # v1.30.2
        with:
          bin: git-crosscheck
          target: ${{ matrix.target }}
          profile: dist
          locked: true
          include: LICENSE-APACHE,LICENSE-MIT,README.md
          checksum: sha256
      - run: pipx run maturin build --profile dist --locked --target "$TARGET" --out wheels
      - uses: actions/attest-build-provenance@a2bbfa25375fe432b6a289bc6b6cd05ecd0c4c32 # v4.1.0
        with:
          subject-path: |
            ${{ steps.archive.outputs.tar || steps.archive.outputs.zip }}
            wheels/*.whl
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release upload "$GITHUB_REF_NAME" wheels/*.whl

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release edit "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft=false
