PYTHON ?= python3
BIN = .venv/bin

.PHONY: run test test-slow lint brick bench

run: .venv/.installed
	$(BIN)/python -m brain.run --backend sim

test: .venv/.installed-dev
	$(BIN)/python -m pytest -n auto --dist worksteal -m "not slow"

test-slow: .venv/.installed-dev
	$(BIN)/python -m pytest -n auto --dist worksteal -m slow

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# A stand-in for the brick: Python 3.5, and the old rpyc that the ev3dev image has.
brick: .venv/.installed-dev
	test -x .python35/bin/python || micromamba create -q -y -p "$(CURDIR)/.python35" -c conda-forge python=3.5
	$(BIN)/pip install -q --no-deps --no-compile --upgrade --target .python35/old-rpyc rpyc==3.3.0

# MushroomRL installs pygame over pygame-ce, which is then put back.
bench: brick
	$(BIN)/pip install -q -e ".[bench]"
	$(BIN)/pip uninstall -q -y pygame
	$(BIN)/pip install -q --force-reinstall --no-deps pygame-ce
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[dev,cluster,neural,lander,3d]"
	touch $@ .venv/.installed
