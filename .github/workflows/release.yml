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
          - {runner: ubuntu-22.04, platform: linux-x64}
          - {runner: ubuntu-22.04-arm, platform: linux-arm64}
          - {runner: macos-15-intel, platform: darwin-x64}
          - {runner: macos-15, platform: darwin-arm64}
          - {runner: windows-2022, platform: win32-x64, suffix: .exe}
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      BINARY: starpath${{ matrix.suffix }}
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Build and try the binary
        run: |
          cargo build --release --locked
          "target/release/$BINARY" test examples
          "target/release/$BINARY" run examples/hello.yaml
      - name: Pack the binary, and the extension with the binary inside
        run: |
          mkdir dist
          tar -czf "dist/starpath-$PLATFORM.tar.gz" LICENSE -C target/release "$BINARY"
          npm ci --prefix editors/vscode --ignore-scripts
          npm run --prefix editors/vscode package -- "target/release/$BINARY" "$PLATFORM"
          mv editors/vscode/starpath.vsix "dist/starpath-$PLATFORM.vsix"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: |
          (cd dist && sha256sum -- * >../SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes dist/* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
