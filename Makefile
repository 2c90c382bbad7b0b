PYTHON ?= python3
BIN = .venv/bin

.PHONY: run test lint bench

run: .venv/.installed
	$(BIN)/python -m brain.run --backend sim

test: .venv/.installed-dev
	$(BIN)/python -m pytest -n auto --dist worksteal

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-dev
	$(BIN)/pip install -q -e ".[bench]"
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[dev,cluster,neural]"
	touch $@ .venv/.installed
