name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
jobs:
  release:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends git ca-certificates gh
      - uses: actions/checkout@v4
      - run: cmake/release
      - name: Try the wheel
        run: |
          python3 -m venv /tmp/try
          /tmp/try/bin/pip install dist/*.whl
          /tmp/try/bin/envpack -p /tmp/try -o /tmp/try.tar.gz
          /tmp/try/bin/envpack verify --run /tmp/try.tar.gz
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
