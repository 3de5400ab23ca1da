# Every target sets up what it needs. CONTRIBUTING.md describes the targets and the variables.

PYTHON ?= python3
CLIENTS ?= .clients
WINE_DIR ?= .wine
HOSTS ?= claude codex gemini copilot

BIN := .venv/bin
INSTALLED := .venv/.installed
POWERSHELL := $(abspath $(WINE_DIR))/powershell

# Pinned, so that a client's new release cannot turn an unrelated change red.
PACKAGE_claude := @anthropic-ai/claude-code@2.1.358
PACKAGE_codex := @openai/codex@0.177.4
PACKAGE_gemini := @google/gemini-cli@0.72.0
PACKAGE_copilot := @github/copilot@1.0.102
PACKAGES := $(foreach host,$(HOSTS),$(PACKAGE_$(host)))

.PHONY: demo test lint test-hosts test-windows test-powershell bench clients

demo: $(INSTALLED)
	@$(BIN)/python examples/demo.py

test: $(INSTALLED)
	$(BIN)/python -m pytest -n auto $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test-hosts: $(INSTALLED) clients
	$(BIN)/python -m pip install --quiet --group hosts
	RIG_CLIENTS="$(CLIENTS)" $(BIN)/python -m pytest -n auto -m hosts tests/hosts $(ARGS)

test-windows: $(INSTALLED)
	$(BIN)/python tests/windows/wine.py "$(WINE_DIR)" -m pytest -o cache_dir=.pytest_cache/windows $(ARGS)

test-powershell: $(INSTALLED)
	@command -v pwsh >/dev/null || test -x "$(POWERSHELL)/bin/pwsh" || \
		micromamba create --yes --quiet --prefix "$(POWERSHELL)" -c conda-forge powershell
	PATH="$$PATH:$(POWERSHELL)/bin" $(BIN)/python -m pytest -m "powershell and not hosts" $(ARGS)

bench: $(INSTALLED)
	$(BIN)/python -m pip install --quiet --group bench
	$(BIN)/python -m benchmarks $(if $(DATA),--data "$(DATA)") $(ARGS)

clients:
	@command -v npm >/dev/null || { echo "The clients come from npm: install Node.js 20 or newer." >&2; exit 1; }
	@mkdir -p "$(CLIENTS)"
	@for package in $(PACKAGES); do \
		npm ls --prefix "$(CLIENTS)" $$package >/dev/null 2>&1 || \
		npm install --prefix "$(CLIENTS)" --save-exact --no-package-lock --no-audit --no-fund $$package || exit 1; \
	done

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

# pip has known --group since 25.1.
$(INSTALLED): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --editable . --group dev
	@touch $@
