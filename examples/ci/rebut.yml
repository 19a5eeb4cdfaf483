# Copy this to .github/workflows/, and make the job a required check.
name: rebut

on: pull_request

permissions:
  contents: read
  security-events: write  # to show findings in the pull request

jobs:
  design:
    runs-on: ubuntu-latest
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # `--base` reads that revision
          persist-credentials: false

      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      # REBUT_SOURCE is a variable of the repository, such as git+https://example.com/rebut.git@v0.1.0.
      # A pull request cannot change it, and so cannot bring its own checker.
      - name: Install
        env:
          SOURCE: ${{ vars.REBUT_SOURCE }}
        run: pip install "rebut[html] @ $SOURCE"

      - name: Gate
        run: rebut check --base "$BASE" --format markdown --html "$RUNNER_TEMP/rebut.html" >> "$GITHUB_STEP_SUMMARY"

      - name: Layout
        if: ${{ !cancelled() }}
        run: rebut fmt --check --text

      # The whole design, so that code scanning keeps the alerts of old failures. The gate has decided already.
      - name: Findings
        if: ${{ !cancelled() }}
        run: rebut check --format sarif > "$RUNNER_TEMP/rebut.sarif" || true

      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() }}
        with:
          sarif_file: ${{ runner.temp }}/rebut.sarif
          category: rebut

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: rebut-review
          path: ${{ runner.temp }}/rebut.html
