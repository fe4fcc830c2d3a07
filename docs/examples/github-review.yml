# Reviews each pull request with oqx. Save it as .github/workflows/oqx.yml, and set:
#   the secret ANTHROPIC_API_KEY
#   the variables OQX_REPOSITORY (the git URL to build oqx from) and OQX_REVISION (a commit there)
#
# pull_request_target gives a fork's pull request the key. That is safe only because nothing here
# checks it out or runs it: add no step that does.
name: oqx

on:
  pull_request_target:
    # `edited` is for a change of base, after which the earlier review is of another change.
    types: [opened, synchronize, reopened, edited]

permissions: {}

concurrency:
  group: oqx-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    permissions:
      actions: read # the upload needs it in a private repository
      contents: read
      security-events: write
    env:
      BASE: refs/remotes/origin/${{ github.event.pull_request.base.ref }}
      HEAD_SHA: ${{ github.event.pull_request.head.sha }}
    steps:
      - name: Install oqx and the reviewer
        env:
          OQX_REPOSITORY: ${{ vars.OQX_REPOSITORY }}
          OQX_REVISION: ${{ vars.OQX_REVISION }}
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --git "$OQX_REPOSITORY" --rev "$OQX_REVISION" oqx
          npm install --global @anthropic-ai/claude-code@2.1.358

      - name: Check out this repository's own branches
        uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false

      - name: Fetch the pull request as git objects
        env:
          GH_TOKEN: ${{ github.token }}
          DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        run: |
          git remote set-head origin "$DEFAULT_BRANCH"
          git -c credential.helper='!gh auth git-credential' \
            fetch --no-tags --no-recurse-submodules origin "$HEAD_SHA"

      # Exit 1 (a finding at high or above) and exit 2 (no complete review) both fail the job.
      # The report stays out of the log, where the runner looks for commands.
      - name: Review
        id: review
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          oqx review "$HEAD_SHA" --base "$BASE" --block-on high \
            --format sarif --output "$RUNNER_TEMP/oqx.sarif" \
            --format markdown --output "$GITHUB_STEP_SUMMARY" >/dev/null 2>&1

      - name: Upload the findings
        if: ${{ !cancelled() && steps.review.outcome != 'skipped' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/oqx.sarif
          category: oqx
          ref: refs/pull/${{ github.event.pull_request.number }}/head
          sha: ${{ github.event.pull_request.head.sha }}
