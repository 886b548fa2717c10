# For the solver library's repository, in .github/workflows/. Nights on main build the history, and a pull
# request is judged against it. It needs GPU runners with convwatch-agent installed, the variable
# CONVWATCH_SERVER, and the secret CONVWATCH_TOKEN.
name: convwatch

on:
  schedule:
    - cron: "0 2 * * *"
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

# A pull request's new push ends the work on its last one, so two never write its comment at once.
concurrency:
  group: convwatch-${{ github.event.number || github.run_id }}
  cancel-in-progress: true

jobs:
  benchmark:
    # A fork's code must not run on your own machines, and it would get no token.
    if: github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository
    strategy:
      fail-fast: false
      matrix:
        # A runner's label for each target, such as ["gfx942", "gfx950"].
        gpu: ${{ fromJSON(vars.CONVWATCH_RUNNERS || '["linux"]') }}
    runs-on: [self-hosted, linux, "${{ matrix.gpu }}"]
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2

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
          base=()
          if [ -n "${GITHUB_BASE_REF:-}" ]; then
            # A pull request is built as a merge into its base, which is the first parent.
            base=(--base "$(git rev-parse HEAD^1)" --base-date "$(git show -s --format=%cI HEAD^1)"
              --base-branch "$GITHUB_BASE_REF" --require-baseline --fail-on new)
          fi
          convwatch-agent run "$SUITE" --backend miopen --library install --batch 256 \
            --server "$CONVWATCH_SERVER" --branch "$BRANCH" "${base[@]}" \
            --commit "$GITHUB_SHA" --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --markdown "$GITHUB_STEP_SUMMARY" --out run.json

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: convwatch-run-${{ matrix.gpu }}
          path: run.json

  # One comment for all targets, written again on each push. It runs none of the pull request's code.
  comment:
    needs: benchmark
    if: ${{ !cancelled() && github.event_name == 'pull_request' && needs.benchmark.result != 'skipped' }}
    runs-on: [self-hosted, linux]
    timeout-minutes: 10
    permissions:
      pull-requests: write
    steps:
      - name: Report
        env:
          CONVWATCH_SERVER: ${{ vars.CONVWATCH_SERVER }}
          CONVWATCH_TOKEN: ${{ secrets.CONVWATCH_TOKEN }}
          BRANCH: pr-${{ github.event.number }}
          # The targets that must have checked it.
          TARGETS: "*.miopen.heuristic"
        run: |
          # Without an answer, an earlier push's verdict must not stay.
          convwatch-agent report --server "$CONVWATCH_SERVER" --branch "$BRANCH" --commit "$GITHUB_SHA" \
            --target "$TARGETS" > "$RUNNER_TEMP/report.md" ||
            printf '### convwatch: not checked\n\nThe report could not be made.\n' > "$RUNNER_TEMP/report.md"

      - name: Comment
        uses: actions/github-script@v7
        with:
          script: |
            const mark = "<!-- convwatch -->\n";
            const body = mark + require("fs").readFileSync(`${process.env.RUNNER_TEMP}/report.md`, "utf8");
            const pull = { ...context.repo, issue_number: context.issue.number };
            const comments = await github.paginate(github.rest.issues.listComments, pull);
            const own = comments.find((each) => each.user?.login === "github-actions[bot]" && each.body.startsWith(mark));
            if (own) await github.rest.issues.updateComment({ ...context.repo, comment_id: own.id, body });
            else await github.rest.issues.createComment({ ...pull, body });
