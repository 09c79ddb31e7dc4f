#!/usr/bin/env bash
# Builds examples/sycl with a real toolchain, and checks the proof of what ran.
# SYCL=DIR names a toolchain that has an OpenCL device. Without it, conda-forge's is installed.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
steadybench=$root/.venv/bin/steadybench

. "$root/tests/external/toolchain.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$root"/examples/sycl/{submit.cpp,steadybench.toml} .
[ -x "$SYCL/bin/icpx" ] || sed -i s/icpx/clang++/ steadybench.toml
sed -i "s/-fsycl/-fsycl -Wall -Wextra -pedantic -Werror/" steadybench.toml

# expect CODE TEXT ARGUMENTS...: a run with these arguments exits with CODE and reports TEXT.
expect() {
    local wanted=$1 text=$2 code=0
    shift 2
    "$steadybench" run --sycl "$SYCL" --no-save --format json "$@" > out.json 2> log || code=$?
    if [ "$code" != "$wanted" ] || ! grep -qF -- "$text" out.json; then
        cat out.json log
        echo "FAILED: run $* gave exit $code; expected $wanted and '$text'" >&2
        exit 1
    fi
    echo "ok: run $* -> exit $code, $(grep -m1 -F -- "$text" out.json | sed 's/^ *//')"
}

expect 0 '"adapter": "opencl"' --adapter opencl
expect 0 "\"runtime\": \"$SYCL/lib" --adapter opencl --filter kernels=10
expect 3 'says adapter level_zero_v2' --adapter opencl --save Baseline_L0v2
expect 3 'SYCL finds no device' --env ONEAPI_DEVICE_SELECTOR=level_zero_v2:gpu
if "$SYCL/bin/sycl-ls" 2>&1 | grep -q '^\[level_zero'; then
    expect 0 '"adapter": "level_zero_v2"' --adapter level_zero_v2
else
    expect 3 'adapter level_zero_v2 finds no device' --adapter level_zero_v2
fi
if [ -d "$SYCL/lib/intel-ocl-cpu" ]; then
    mkdir driver
    find -L "$SYCL/lib/intel-ocl-cpu" -maxdepth 1 -type f -exec cp --target-directory driver {} +
    expect 0 "\"driver file\": \"$(pwd -P)/driver/" --adapter opencl --driver driver --filter kernels=10
fi

# A wait after each kernel must be named as the cause, from the counts of calls.
git init --quiet && git add submit.cpp steadybench.toml
git -c user.name=test -c user.email=test@example.com commit --quiet --message base
sed -i 's/= kernels; });/= kernels; }).wait();/' submit.cpp
"$steadybench" ab --sycl "$SYCL" --adapter opencl --base-ref HEAD --filter kernels=10 --no-save \
    --fail-on failure > out.txt 2> log || { cat out.txt log; exit 1; }
grep -q 'new call urEventWait: 10 waits' out.txt || { cat out.txt; exit 1; }
echo "ok: an added wait is named"
