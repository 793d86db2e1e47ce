# For a project whose pass is my_compiler.passes:simplify, and which depends on ircheck.
# Copy it to .github/workflows/ircheck.yml.
name: ircheck

on:
  push:
  schedule:
    - cron: "17 2 * * *"

jobs:
  corpus:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.11"}
      - run: pip install .
      - run: ircheck check tests/corpus --passes my_compiler.passes:simplify

  campaign:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.11"}
      - run: pip install .
      - run: >-
          ircheck fuzz --passes my_compiler.passes:simplify --time 3600
          --seed ${{ github.run_number }} --shard ${{ matrix.shard }}/4
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: "shard-${{ matrix.shard }}", path: reports}

  report:
    if: always() && github.event_name == 'schedule'
    needs: campaign
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.11"}
      - run: pip install .
      - uses: actions/download-artifact@v4
        with: {pattern: "shard-*", path: shards}
      - run: ircheck report shards --out merged
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: report, path: merged}
