# Copy this to .github/workflows. Set the repository variable TIGHTSHIP_GIT to the git URL of tightship's source, and give
# --caller the ARN of whoever installs.
name: tightship
on: [push, pull_request]
permissions:
  contents: read
  security-events: write
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
    - uses: actions/checkout@v4
    - run: cargo install --locked --git "$TIGHTSHIP_GIT" tightship
      env:
        TIGHTSHIP_GIT: ${{ vars.TIGHTSHIP_GIT }}
    - id: check
      run: tightship check cluster/ --scp guardrails/ --caller arn:aws:iam::111122223333:role/installer --strict --format sarif > tightship.sarif
    # A refusal fails the step above, and is uploaded all the same.
    - if: ${{ !cancelled() && steps.check.outcome != 'skipped' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: tightship.sarif
        category: tightship
