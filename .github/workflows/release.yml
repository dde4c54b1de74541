# Builds a wheel on each kind of host, and has it check itself. A tag vX.Y.Z also publishes.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { host: ubuntu-24.04, target: x86_64-unknown-linux-gnu, tag: manylinux_2_17 }
          - { host: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, tag: manylinux_2_17 }
          - { host: ubuntu-24.04, target: x86_64-unknown-linux-musl, tag: musllinux_1_2 }
          - { host: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, tag: musllinux_1_2 }
          - { host: macos-15, target: aarch64-apple-darwin }
          - { host: macos-15-intel, target: x86_64-apple-darwin }
          - { host: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.host }}
    env:
      TARGET: ${{ matrix.target }}
      TAG: ${{ matrix.tag }}
      # A program in Scripts does not find the C runtime that lies beside python.exe.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install Rust, maturin and zig
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET"
          rustup default stable
          python -m pip install -r tools/requirements.txt
      - name: Build
        run: maturin build --release --out dist --target "$TARGET" ${TAG:+--zig --compatibility "$TAG"}
      - id: built
        run: echo "wheel=$(echo dist/*.whl)" >>"$GITHUB_OUTPUT"
      - name: Check the wheel with its static program, as pip here does not take it
        if: endsWith(matrix.target, 'musl')
        run: '"target/$TARGET/release/wheelabi" check --upload --strict dist'
      - name: Check the wheel with itself
        if: ${{ !endsWith(matrix.target, 'musl') }}
        uses: ./
        with:
          requirement: ${{ steps.built.outputs.wheel }}
          args: --upload --strict
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.target }}
          path: dist

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: pipx run maturin sdist --out dist
      - name: The tag names this version
        if: github.ref_type == 'tag'
        run: test -f "dist/wheelabi-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: dist-source
          path: dist

  publish:
    if: github.event_name == 'push'
    needs: [wheel, sdist]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
