PYTHON ?= python3
VENV ?= .venv
CONFIG ?= configs/maple.yaml
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: fit test lint install

fit:
	@test -n "$(DATA)" || { echo "say where the data is: make fit DATA=path/to/data (see docs/data.md)" >&2; exit 2; }
	@$(MAKE) --no-print-directory install
	$(BIN)/python -m lit_symrank fit --config $(CONFIG) --data.path="$(DATA)" $(ARGS)

test: install
	$(BIN)/python -m pytest -n auto $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p lit_symrank
	$(BIN)/lint-imports

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
