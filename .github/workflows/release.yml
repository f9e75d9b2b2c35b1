# Pushing a tag such as v1.2.3 builds a wheel and an archive for each platform, tests them there, and attaches them to a
# GitHub release. Nothing is sent to a package index. Started by hand, the workflow builds and tests, and releases nothing.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
  workflow_dispatch:

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  build:
    name: Build for ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        # Each target is built on its own kind of machine, so that every wheel can be run before it is released.
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
    env:
      # The Windows program then needs no Visual C++ runtime to be installed.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      # The program embeds the example scenarios, which should be the same bytes on every platform.
      - name: Keep line endings as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.13"
      - name: Check that the tag is the version in Cargo.toml
        if: github.event_name == 'push'
        shell: python
        run: |
          import os, sys, tomllib
          with open("Cargo.toml", "rb") as manifest:
              version = tomllib.load(manifest)["workspace"]["package"]["version"]
          tag = os.environ["GITHUB_REF_NAME"]
          if tag != f"v{version}":
              sys.exit(f"the tag is {tag}, but the version in Cargo.toml is {version}")
      - name: Build the wheel
        uses: PyO3/maturin-action@e83996d129638aa358a18fbd1dfb82f0b0fb5d3b # v1.51.0
        with:
          maturin-version: v1.17.3
          rust-toolchain: "1.95"
          target: ${{ matrix.target }}
          # On Linux this builds in a container with glibc 2.17, so that the program runs on old distributions too.
          manylinux: "2_17"
          args: --release --locked --out dist
      - name: Make the archive
        env:
          TARGET: ${{ matrix.target }}
        run: python .ci/archive dist/*.whl "$TARGET"
      - name: Run the first example from the wheel and from the archive
        env:
          ASGSIM_DIST: dist
        run: python -m unittest discover --start-directory tests/install --pattern test_release.py
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  # Only this job may write to the repository, and it runs none of the repository's code.
  release:
    name: Attach the files to the release
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - name: Write the checksums
        run: sha256sum asgsim-* > SHA256SUMS
      - name: Create the release, or add to one that was made by hand
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          TAG: ${{ github.ref_name }}
        run: |
          if gh release view "$TAG" > /dev/null; then
            gh release upload "$TAG" asgsim-* SHA256SUMS --clobber
          else
            gh release create "$TAG" asgsim-* SHA256SUMS --verify-tag --title "asgsim ${TAG#v}" \
              --notes "See [the changelog]($GITHUB_SERVER_URL/$GH_REPO/blob/$TAG/CHANGELOG.md)."
          fi
