name: Graphs
on: [push, pull_request]
permissions:
  contents: read
jobs:
  graphs:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # Set the repository variable STARPATH_SOURCE to the Git address that you install starpath from.
      - run: cargo install --locked --git "$SOURCE" starpath
        env:
          SOURCE: ${{ vars.STARPATH_SOURCE }}
      - run: starpath check --strict --format github
      - run: starpath test --min-coverage 100
