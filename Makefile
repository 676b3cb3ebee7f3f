PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/pip install
PYTEST := $(BIN)/pytest -n 2 --dist loadgroup --no-loadscope-reorder

.PHONY: run test quick kernels encoder lint types

run: .venv/.run
	$(BIN)/whystars up --demo $(ARGS)

test: kernels
	$(PYTEST) $(ARGS)

quick: .venv/.test
	$(PYTEST) -m "not system and not browser" $(ARGS)

# Compiled here, once, the kernels are not compiled again by each process that the tests start.
kernels: .venv/.test
	WHYSTARS_ENCODER=none $(BIN)/python tests/compile_kernels.py

# Fetches and converts the default encoder, and compiles its kernels.
encoder: .venv/.test
	$(BIN)/whystars encoder

lint: types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PYTHONPATH=.scratch/typing $(BIN)/lint-imports

# The checkout is the package, so the checkers reach it through a link that has the package's name.
types: .venv/.test
	mkdir -p .scratch/typing && ln -sfn ../.. .scratch/typing/whystars
	$(BIN)/mypy

$(BIN)/python:
	@$(PYTHON) -I cli/platforms.py
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.test: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --quiet --constraint constraints.txt --editable '.[test]'
	touch $@ .venv/.run
