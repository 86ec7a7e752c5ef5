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
          - { os: ubuntu-24.04, platform: linux-x64 }
          - { os: ubuntu-24.04-arm, platform: linux-arm64 }
          - { os: macos-15-intel, platform: darwin-x64 }
          - { os: macos-15, platform: darwin-arm64 }
          - { os: windows-2025, platform: win32-x64 }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: 1.95.0
          manylinux: "2_28"
          args: --release --out wheels
      - name: Take the binary from the wheel, and scan with it
        shell: bash
        run: |
          python -m zipfile -e wheels/*.whl unpacked
          mkdir "${{ matrix.platform }}"
          cp unpacked/*.data/scripts/gapscan* "${{ matrix.platform }}"
          chmod +x "${{ matrix.platform }}"/*
          "${{ matrix.platform }}/gapscan" scan --root fixtures/shop
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: |
            wheels
            ${{ matrix.platform }}
  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: built
          merge-multiple: true
      - name: Pack the archives and the npm packages
        run: |
          mv built/wheels dist
          pairs=()
          for binary in built/*/gapscan*; do
            platform=$(basename "$(dirname "$binary")")
            chmod +x "$binary"
            tar -czf "dist/gapscan-$platform.tar.gz" -C "built/$platform" .
            pairs+=("$platform=$binary")
          done
          scripts/pack_npm.py dist "${pairs[@]}"
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
