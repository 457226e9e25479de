# Each target sets up what it needs in .venv. Another interpreter: make test PYTHON=python3.13
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: verify test lint test-peers test-browser mutants

verify: .venv/has-project
	$(BIN)/cfm verify

test: .venv/has-test
	$(BIN)/pytest -q -n auto --dist worksteal

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-peers: .venv/has-peers
	$(BIN)/pytest -q -m peers

# Needs chromium on the PATH.
test-browser: .venv/has-browser
	$(BIN)/pytest -q -m browser

mutants: .venv/has-dev .venv/has-peers
	rm -rf mutants
	$(BIN)/mutmut run
	$(BIN)/python tests/mutants/score.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-project: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/has-test .venv/has-dev .venv/has-browser: .venv/has-%: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable '.[$*]'
	touch $@

# torchcfm's own requirements bring in much that its paths do not use.
.venv/has-peers: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable '.[peers]'
	$(INSTALL) --no-deps torchcfm==1.0.7
	touch $@
