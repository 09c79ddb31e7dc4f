#!/usr/bin/env bash
# Installs the last commit as users would, each way in a new venv outside the checkout, and uses it.
# OTHER_PYTHON=PATH also tries the wheel on another version of Python.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
python=${PYTHON:-python3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

LOAD_TRACING_LIBRARY='
import ctypes, importlib.util
library = importlib.util.find_spec("steadybench.runner.observers.cuda._inject").origin
assert ctypes.CDLL(library).InitializeInjection() == 1
'

# try NAME PYTHON REQUIREMENT
try() (
    mkdir "$1" && cd "$1"
    "$2" -m venv venv
    venv/bin/pip install --quiet --disable-pip-version-check "$3"
    PATH=$PWD/venv/bin:$PATH
    case=(--backend host --filter 'alloc/size:4096/threads:1')
    steadybench run "${case[@]}" > run.txt 2> log || { cat log; exit 1; }
    steadybench ab "${case[@]}" --new-env A=1 --fail-on failure > ab.txt 2> log || { cat log; exit 1; }
    steadybench run . --list --suite "Compute Benchmarks" > list.txt 2> log || { cat log; exit 1; }
    steadybench dashboard --output-dir site > /dev/null 2>&1
    grep -q '1 measured' run.txt
    grep -q lockstep ab.txt
    grep -q SubmitKernel list.txt
    test -s site/index.html
    include=$(steadybench include)
    diff --recursive "$work/clone/src/steadybench/bench/include" "$include"
    cc -O2 -I"$include" "$work/clone/examples/c/fill.c" -o fill
    ./fill < /dev/null > fill.txt
    grep -q 'fill bytes=' fill.txt
    steadybench run "$work/clone/examples/python/sort.py" --no-save > sort.txt 2> log || { cat log; exit 1; }
    grep -q '2 measured' sort.txt
    steadybench demo > demo.txt 2> log || { cat log; exit 1; }
    grep -q '^regressed .* pipeline$' demo.txt
    grep -qE '^  new call .*(copy_through_temporary|cuMemAlloc)' demo.txt
    venv/bin/python -c "$LOAD_TRACING_LIBRARY"
    steadybench ab --pytest "$work/test_sum.py" --python "$work/project" --new-env A=1 --max-pairs 3 \
        --fail-on failure > pytest.txt 2> log || { cat log pytest.txt; exit 1; }
    grep -q ' test_sum$' pytest.txt
    completes() { COMP_WORDS=$1 COMP_CWORD=$2 _STEADYBENCH_COMPLETE=complete_bash steadybench; }
    test "$(completes 'steadybench das' 1)" = dashboard
    test "$(completes 'steadybench ab --max-p' 2)" = --max-pairs
    echo "ok: $1, $(venv/bin/python --version)"
)

git clone --quiet "$root" clone
"$python" -m venv builder
builder/bin/pip install --quiet --disable-pip-version-check build
builder/bin/python -m build --outdir dist clone > build.log 2>&1 || { cat build.log; exit 1; }
wheel=$(echo "$work"/dist/*abi3*.whl)  # `build` makes it from the sdist

# A project with a suite and an environment of its own, which lacks steadybench.
"$python" -m venv project
project/bin/pip install --quiet --disable-pip-version-check pytest pytest-benchmark
printf 'def test_sum(benchmark):\n    benchmark(sum, range(1000))\n' > test_sum.py

try wheel "$python" "$wheel"
try git "$python" "git+file://$root"
if [ -n "${OTHER_PYTHON:-}" ]; then try other-python "$OTHER_PYTHON" "$wheel"; fi
