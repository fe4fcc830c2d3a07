# Runs the tests on a Mac. No other check executes the Seatbelt backend.
name: macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install Rust
        run: |
          rustup toolchain install 1.95.0 --profile minimal
          rustup default 1.95.0
      - name: Prove the boundary
        run: cargo run --locked -p oqx -- probe
      - name: Test the boundary
        run: 'cargo test --workspace --locked --no-fail-fast -- boundary:: seatbelt::'
      # The rest of the suite needs tools that only Linux has.
      - name: Test reviews with the real agents
        if: ${{ !cancelled() }}
        run: 'cargo test --workspace --locked --test product -- review:: logins::'
