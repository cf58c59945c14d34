# Proves that each action which this project runs is the commit of the version beside it.
name: pins
on: [push, pull_request]
permissions:
  contents: read

jobs:
  pins:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # The files are named, so a reference to a tag or a branch alone fails too.
      - uses: ./
        with:
          command: packages
          paths: |
            action.yml
            .github/workflows/*
