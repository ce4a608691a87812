# Fails a pull request that breaks or slows one of your kernels.
# Copy it to .github/workflows/. The runner needs a GPU, and gpuelem on its PATH.
name: kernels

on: pull_request

permissions:
  contents: read

env:
  CONFIG: kernels.json # Your cases, relative to the repository.
  DEVICE: cuda
  THRESHOLD: 2

jobs:
  gate:
    # The job runs the branch's kernels on your machine, so it leaves forks out.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, gpu]
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          path: new
      - uses: actions/checkout@v4
        with:
          path: base
          ref: ${{ github.event.pull_request.base.sha }}

      - name: Verify on hostile sizes, layouts and values
        run: |
          mkdir -p "$RUNNER_TEMP/reports"
          gpuelem verify "new/$CONFIG" --device "$DEVICE" --sweep -o "$RUNNER_TEMP/reports/sweep.md"

      # On the same card, minutes apart. A case that fails on the base must not block its own fix.
      - name: Measure the base
        run: |
          gpuelem bench "base/$CONFIG" --device "$DEVICE" -o "$RUNNER_TEMP/reports/base.json" ||
            test $? = 1

      - name: Measure the branch and compare
        run: |
          out=$RUNNER_TEMP/reports
          gpuelem bench "new/$CONFIG" --device "$DEVICE" \
            --baseline "$out/base.json" --threshold "$THRESHOLD" --fail-on skip \
            -o "$out/new.json" -o "$out/gate.md" -o "$out/gate.html" -o "$out/gate.xml"

      - name: Write the job summary
        if: always()
        run: |
          cat "$RUNNER_TEMP"/reports/*.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gpuelem
          path: ${{ runner.temp }}/reports
