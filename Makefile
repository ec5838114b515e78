PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check -c constraints.txt

# Tests start hundreds of processes, and each would otherwise compile every module that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test pytest lint format clean

run: $(VENV)/.installed
	$(BIN)/hushgraph run example

test: $(VENV)/.installed-dev
	$(MAKE) --no-print-directory --jobs 2 lint pytest

# Tests run three at a time, since many wait on a server or a browser. NumPy's own threads would
# only fight over the cores.
pytest: $(VENV)/.compiled
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist loadgroup --no-loadscope-reorder

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.installed-dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

clean:
	rm -rf $(VENV) dist .mypy_cache .ruff_cache .pytest_cache .hypothesis .import_linter_cache

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	touch $@

# uv installs the tests' libraries in a tenth of pip's time.
$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python -c constraints.txt -e '.[dev]'
	touch $@

# Importing the tests compiles what they use, once and not in each of pytest's processes.
$(VENV)/.compiled: $(VENV)/.installed-dev
	-$(BIN)/pytest --collect-only --quiet >/dev/null
	touch $@
