name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq ccache sccache gfortran g++-14
      # Ubuntu allows no user namespaces by default, and the tests of the overlay need them.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
  # In a container, where Python's libraries are not at the path that it was built for.
  action:
    runs-on: ubuntu-latest
    container: buildpack-deps:noble
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # The sample has faults, so it passes only once their rules are left out.
      - uses: ./
        with:
          path: sample_project
          base: ""
          args: |
            --select
            syntax-error
