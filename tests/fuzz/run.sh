#!/usr/bin/env bash
# Runs one fuzzer from its seeds. An input that fails is saved beside the fuzzer.
#
# usage: tests/fuzz/run.sh FUZZER [LIBFUZZER_OPTION...]
#    as: tests/fuzz/run.sh build-fuzz/tests/fuzz/fuzz_config -max_total_time=120
set -euo pipefail
fuzzer=$(readlink -f "$1")
cd "$(dirname "$(readlink -f "$0")")/../.."

corpus=$(mktemp -d)
trap 'rm -rf "$corpus"' EXIT
export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1
"$fuzzer" -max_len=4096 -timeout=25 -rss_limit_mb=1500 -artifact_prefix="$fuzzer-" "${@:2}" \
    "$corpus" "tests/fuzz/seeds/${fuzzer##*/fuzz_}"
