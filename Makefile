PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint types

run: .venv/.run
	$(BIN)/whystars up --demo $(ARGS)

test: .venv/.test
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PYTHONPATH=.scratch/typing $(BIN)/lint-imports

# The checkout is the package, so the checkers reach it through a link that has the package's name.
types: .venv/.test
	mkdir -p .scratch/typing && ln -sfn ../.. .scratch/typing/whystars
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.test: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test]'
	touch $@ .venv/.run
