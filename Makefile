PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: setup run test lint test-sycl test-slurm test-install

setup: .venv/installed

run: setup
	@$(BIN)/steadybench run $(ARGS)

test: .venv/installed-test
	$(BIN)/python -m pytest --quiet --numprocesses auto $(ARGS)

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-sycl: setup
	tests/external/sycl.sh

test-slurm: .venv/installed-test
	tests/external/slurm.sh

test-install:
	PYTHON=$(PYTHON) tests/external/install.sh

.venv/installed: pyproject.toml setup.py $(wildcard src/steadybench/probe/*.c)
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable '.[cpu]'
	@touch $@

.venv/installed-test: .venv/installed
	$(INSTALL) --editable '.[test,ur]'
	@touch $@

.venv/installed-lint: .venv/installed
	$(INSTALL) --editable '.[lint]'
	@touch $@
