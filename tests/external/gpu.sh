#!/usr/bin/env bash
# Checks the Python library, the header and their examples on a real NVIDIA GPU.
# PYTHON names an interpreter that imports steadybench, PyTorch, Triton, CuPy and JAX.
set -uo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
python=${PYTHON:-python3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$root"/examples/{cuda,python} "$work"
failed=0

# step SECONDS FOLDER ARGUMENTS...: Python, given these arguments there, succeeds in time.
step() {
    local seconds=$1 folder=$2 start=$SECONDS code=0
    shift 2
    echo "== $*"
    (cd "$folder" && timeout --kill-after 1 "$seconds" "$python" -u "$@" 2>&1) || code=$?
    echo "== exit $code after $((SECONDS - start)) s"
    [ "$code" = 0 ] || failed=1
}

ab=(-m steadybench ab --no-save --fail-on failure,missing)
step 60 "$root" tests/external/gpu_cases.py
step 150 "$root" tests/external/gpu_fairness.py
step 120 "$root" tests/external/gpu_tracing.py
step 90 "$root" -m pytest -q tests/external/gpu_versus.py --noconftest
step 60 "$root" benchmarks/header_clock.py
step 90 "$root" benchmarks/overhead.py --peers do_bench --tries 5
step 90 "$work/python" "${ab[@]}" attention.py --max-pairs 8 \
    --base-env KERNEL=FLASH_ATTENTION --new-env KERNEL=CUDNN_ATTENTION
step 60 "$work/cuda" "${ab[@]}" --max-pairs 6 --new-env CUDA_LAUNCH_BLOCKING=1
exit $failed
