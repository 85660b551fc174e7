PYTHON ?= python3
WORKERS ?= 2
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python scripts/install.py --python $(BIN)/python

# uv compiles no bytecode, which is most of pip's time. Python compiles what is imported, and has to keep the result.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run quick test bench lint browser requirements

run: .venv/installed
	$(BIN)/massgen dashboard

# The tests that need no browser, model, install or cluster.
quick: lint
	$(BIN)/pytest --numprocesses=$(WORKERS) -m quick

test: lint browser
	$(BIN)/pytest --numprocesses=$(WORKERS)

bench: browser
	$(BIN)/python -m benchmarks $(PARTS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

browser: .venv/installed-dev
	$(BIN)/python -m tests.support.programs

# Pins every version for all platforms. Run it after changing the dependencies in pyproject.toml.
requirements: .venv/installed-dev
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate pyproject.toml -o requirements.txt
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate pyproject.toml --extra dev --extra cluster \
		-c requirements.txt -o requirements-dev.txt

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) scripts/start.py --install-only

# With all bytecode compiled, so that no test or benchmark pays for it.
.venv/installed-dev: .venv/installed requirements-dev.txt
	$(INSTALL) --quiet --requirement requirements-dev.txt
	$(BIN)/python -m compileall -q -j 0 .venv/lib
	@touch $@
