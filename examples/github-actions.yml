# For a project whose pass is my_compiler.passes:simplify. Copy it to .github/workflows/ircheck.yml.
#
# ircheck is not on PyPI. Set the repository variable IRCHECK_GIT_URL to a copy that the runner can clone,
# as in https://example.com/you/ircheck.git@COMMIT. For an extra, let your project depend on "ircheck[tvm]".
#
# Any exit status but 0 fails its job: 1 is a finding, 2 is bad input, and 3 says that too little was judged.
name: ircheck

on:
  push:
  schedule:
    - cron: "17 2 * * *"

permissions:
  contents: read

env:
  IRCHECK_GIT_URL: ${{ vars.IRCHECK_GIT_URL }}

jobs:
  corpus:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - &python
        uses: actions/setup-python@v7
        with: {python-version: "3.11"}
      - &install
        name: Install ircheck and this project
        run: |
          : "${IRCHECK_GIT_URL:?set this repository variable to the git URL of ircheck}"
          pip install "git+${IRCHECK_GIT_URL#git+}" .
      - run: ircheck check tests/corpus --passes my_compiler.passes:simplify

  campaign:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
      - *python
      - *install
      # To pass in spite of bugs that you know, add --known FILE here, and not to `ircheck report`.
      - run: >-
          ircheck fuzz --passes my_compiler.passes:simplify --time 3600
          --seed ${{ github.run_number }} --shard ${{ matrix.shard }}/4 --out shard
      - uses: actions/upload-artifact@v7
        if: always()
        with: {name: "shard-${{ matrix.shard }}", path: shard, overwrite: true}

  report:
    if: always() && github.event_name == 'schedule'
    needs: campaign
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - *python
      - *install
      - uses: actions/download-artifact@v8
        with: {pattern: "shard-*", path: shards}
      # A missing shard fails this step too, with status 3.
      - run: ircheck report shards --out merged
      - uses: actions/upload-artifact@v7
        if: always()
        with: {name: report, path: merged, overwrite: true}
