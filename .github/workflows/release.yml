name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-latest, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-latest, target: aarch64-unknown-linux-musl }
          - { runner: ubuntu-latest, target: x86_64-pc-windows-gnu }
          - { runner: macos-latest, target: aarch64-apple-darwin }
          - { runner: macos-latest, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup update stable && pip install -r packaging/requirements.txt
      - if: matrix.target == 'x86_64-pc-windows-gnu'
        run: sudo apt-get update && sudo apt-get install -y gcc-mingw-w64-x86-64
      - run: packaging/build "$TARGET"
      - name: Answer one question
        if: matrix.target == 'aarch64-apple-darwin' || matrix.target == 'x86_64-unknown-linux-musl'
        run: |
          gosight="target/packages/binaries/$TARGET/gosight"
          test "$("$gosight" --version)" = "gosight ${GITHUB_REF_NAME#v}"
          "$gosight" -C example build --strict
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/packages

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - uses: actions/download-artifact@v4
        with:
          path: target/packages
          merge-multiple: true
      - run: cargo install --locked cargo-dist@0.34.0
      - run: packaging/archive "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - run: packaging/try
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes target/packages/gosight* target/packages/SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
