#!/usr/bin/env bash
# Installs what the build needs, builds build/gpuelem and runs it: `bench`, unless given arguments.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$(readlink -f "$0")")/setup.sh"

(
    flock 9 || true # Under mpirun or srun, one rank builds and the others wait.
    set_up_build
    configure "$root/build"
    if ! ninja -C "$root/build" -n gpuelem | grep -q 'no work to do'; then
        ninja -C "$root/build" gpuelem
    fi
) 9<"$0" >&2 </dev/null

exec "$root/build/gpuelem" "${@:-bench}"
