# For the solver library's repository, in .github/workflows/. Nights on main build the history, and a pull
# request is judged against it. It needs a GPU runner with convwatch-agent installed, the variable
# CONVWATCH_SERVER, and the secret CONVWATCH_TOKEN.
name: convwatch

on:
  schedule:
    - cron: "0 2 * * *"
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  benchmark:
    # A fork's code must not run on your own machines, and it would get no token.
    if: github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux]
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v4

      - name: Build the library
        run: |
          cmake -S . -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$PWD/install"
          cmake --build build --parallel "$(nproc)" --target install

      - name: Benchmark
        env:
          CONVWATCH_SERVER: ${{ vars.CONVWATCH_SERVER }}
          CONVWATCH_TOKEN: ${{ secrets.CONVWATCH_TOKEN }}
          # Never a pull request's own branch name, which could be "main".
          BRANCH: ${{ github.event.number && format('pr-{0}', github.event.number) || github.ref_name }}
          SUITE: resnet50
        run: |
          convwatch-agent run "$SUITE" --backend miopen --library install --batch 256 \
            --server "$CONVWATCH_SERVER" --branch "$BRANCH" \
            --commit "$GITHUB_SHA" --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --markdown "$GITHUB_STEP_SUMMARY" --out run.json

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: convwatch-run
          path: run.json
