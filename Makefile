PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: demo test test-large lint snapshots benchmark

demo: .venv/installed
	$(BIN)/mcpfold build fixtures/dashboard -o dist/app.html --verbose
	@echo; echo "The gate, on a page that has not declared its CDN:"; echo
	$(BIN)/mcpfold build fixtures/dice --meta fixtures/dice/undeclared.meta.json -o dist/dice.html; test $$? -eq 1

test: .venv/dev tests/node_modules/.published/done
	$(BIN)/pytest -n auto -m "not large"

test-large: .venv/dev tests/node_modules/.published/done
	$(BIN)/pytest -n auto -m large

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

snapshots: .venv/dev
	MCPFOLD_REFRESH_SNAPSHOTS=1 $(BIN)/pytest -q tests/test_rules.py

benchmark: .venv/dev
	$(BIN)/python benchmarks/run.py

.venv/installed: pyproject.toml hatch_build.py
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev: .venv/installed
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

tests/node_modules/.published/done: tests/package.json tests/fetch_packages.py | .venv/dev
	$(BIN)/python tests/fetch_packages.py
	touch $@
