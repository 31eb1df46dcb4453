# For a repository with SCPs in scps/ and each cluster's objects in clusters/. Copy this to .github/workflows, and set the
# repository variable TIGHTSHIP_GIT to where you get tightship.
name: impact
on:
  pull_request:
    paths: [scps/**]
permissions:
  contents: read
  pull-requests: write
jobs:
  impact:
    runs-on: ubuntu-latest
    steps:
    - uses: actions/checkout@v4
      with: {ref: "${{ github.base_ref }}", path: before}
    - uses: actions/checkout@v4
      with: {path: after}
    - run: cargo install --locked --git "$TIGHTSHIP_GIT" tightship
      env:
        TIGHTSHIP_GIT: ${{ vars.TIGHTSHIP_GIT }}
    - id: impact
      env:
        GH_TOKEN: ${{ github.token }}
        PULL_REQUEST: ${{ github.event.pull_request.html_url }}
      # Indented text is never read as Markdown, and a comment may have 65,536 characters.
      run: |
        code=0
        tightship impact before/clusters --scp before/scps --with after/scps > impact.txt 2>&1 || code=$?
        { printf 'What this change does to the clusters:\n\n'; sed 's/^/    /' impact.txt | head -c 60000; } > comment.md
        gh pr comment "$PULL_REQUEST" --body-file comment.md --edit-last --create-if-none
        exit "$code"
