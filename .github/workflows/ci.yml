name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        go: ["1.25", "1.26", "1.27"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: ${{ matrix.go }}
          cache-dependency-path: "*/go.sum"
      - run: rustup update stable
      - run: bash .ci/run

  elsewhere:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache-dependency-path: "*/go.sum"
      - run: rustup update stable
      - run: bash .ci/other-systems
      - run: cargo package --locked

  scripts:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        script: [readme, wine]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache-dependency-path: "*/go.sum"
      - run: rustup update stable
      - run: bash .ci/${{ matrix.script }}
