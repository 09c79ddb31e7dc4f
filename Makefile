PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
# With an NVIDIA GPU, CUPTI too: it names the kernels and copies behind a change.
RUNTIMES := cpu$(shell test -e /dev/nvidiactl -o -e /dev/dxg && echo ,cuda)

.PHONY: setup setup-checks run test lint test-browsers test-sycl test-level-zero test-slurm test-install

setup: .venv/installed

# What `test` and `lint` would install, but with one build of the package in place of three.
# Of the dependencies' modules, only the few that get imported are compiled.
setup-checks:
	$(PYTHON) -m venv .venv
	STEADYBENCH_REQUIRE_EXTENSION=1 $(INSTALL) --no-compile --editable '.[cpu,test,ur,lint]'
	@touch .venv/installed .venv/installed-test .venv/installed-lint

run: setup
	@$(BIN)/steadybench demo $(ARGS)

test: .venv/installed-test
	$(BIN)/python -m pytest --quiet --numprocesses auto $(ARGS)

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs Firefox and geckodriver beside Chromium and its driver.
test-browsers: .venv/installed-test
	TEST_BROWSERS="chromium firefox" $(BIN)/python -m pytest --quiet tests/dashboard $(ARGS)

test-sycl: setup
	tests/external/sycl.sh

# DRIVER=DIR is a build of Intel's Level Zero driver. The script says what else it takes.
test-level-zero: .venv/installed-test
	tests/external/level_zero.sh $(ARGS)

test-slurm: .venv/installed-test
	tests/external/slurm.sh

test-install:
	PYTHON=$(PYTHON) tests/external/install.sh

.venv/installed: pyproject.toml setup.py $(shell find src/steadybench/probe src/steadybench/runner -name '*.[ch]') \
		src/steadybench/bench/include/steadybench/counting.h
	$(PYTHON) -m venv .venv
	STEADYBENCH_REQUIRE_EXTENSION=1 $(INSTALL) --editable '.[$(RUNTIMES)]'
	@touch $@

.venv/installed-test: .venv/installed
	$(INSTALL) --editable '.[test,ur]'
	@touch $@

.venv/installed-lint: .venv/installed
	$(INSTALL) --editable '.[lint]'
	@touch $@

# After a change to kernels.cl. Unified Runtime takes no source text, so the result is kept in git.
CLANG ?= clang
LLVM_SPIRV ?= llvm-spirv
KERNELS := src/steadybench/probe/kernels/kernels
.PHONY: kernels
kernels:
	$(CLANG) -c -target spir64 -cl-std=CL1.2 -O2 -emit-llvm $(KERNELS).cl -o - \
		| $(LLVM_SPIRV) --spirv-max-version=1.1 - -o $(KERNELS).spv
