#!/usr/bin/env bash
# Measures the regression gate on this GPU, at a 1% threshold: its false alarms over repeat runs of
# the stream suite, and how often it catches a kernel that does 2% more work.
#
# usage: scripts/try_gate.sh [RUNS]     (default: 20)
set -euo pipefail

runs=${1:-20}
gpuelem=$(readlink -f "${GPUELEM:-$(dirname "$0")/../build/gpuelem}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

bench() { "$gpuelem" bench --device cuda --quiet "$@"; }

# alarms COMMAND...: runs it $runs times, shows its findings, and counts the gates that failed.
alarms() {
    local count=0 status
    for ((run = 1; run <= runs; run++)); do
        status=0
        "$@" >log || status=$?
        ((status <= 1)) || exit "$status"
        grep -E '^Gate|threshold 1%' log >&2
        count=$((count + status))
    done
    echo "$count of $runs"
}

# Without --baseline, so that no suspect case gets a second measurement.
repeat_stream() {
    bench --suite stream -o again.json >/dev/null &&
        "$gpuelem" compare stream.json again.json --threshold 1
}

# Threads past the end do the first elements again.
cat >add.cu <<'END'
__global__ void add(const float4 *x, const float4 *y, float4 *out, unsigned count) {
    unsigned i = (blockIdx.x * blockDim.x + threadIdx.x) % count;
    float4 a = x[i], b = y[i];
    out[i] = make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
}
END
for percent in 100 102; do
    cat >"work$percent.json" <<END
{"op": "add", "size": "256Mi",
 "kernel": {"file": "add.cu", "entry": "add", "args": ["x", "y", "out", "n / 4"],
            "grid": "n / 1024 * $percent / 100"}}
END
done

bench work100.json -o add.json
caught=$(alarms bench work102.json --baseline add.json --threshold 1)
echo "caught at 2% more work: $caught"

bench --suite stream -o stream.json
false_alarms=$(alarms repeat_stream)
echo "false alarms: $false_alarms"
