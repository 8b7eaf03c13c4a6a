PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint install openapi lock

demo: install
	@$(BIN)/python -m examples.demo

# Without cached bytecode, each server that a test starts would compile the whole program again.
test: lint
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal --quiet $(PYTEST_ARGS)

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check --quiet .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

install: .venv/installed

openapi: install
	$(BIN)/python -c 'from app.api import application, openapi; import pathlib; \
	pathlib.Path("openapi/openapi.json").write_bytes(openapi.document_text(application.create_app()).encode())'

# Pins whatever is installed. To upgrade, `pip install --upgrade` in .venv first.
lock:
	$(BIN)/python -m pip list --format freeze --exclude skilltrial --exclude pip --exclude setuptools > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "skilltrial needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing skilltrial into .venv"
	@$(PIP) --editable .
	@touch $@

.venv/dev-installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing skilltrial and its development tools into .venv"
	@$(PIP) --editable '.[dev]'
	@touch .venv/installed $@
