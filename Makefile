PYTHON ?= python3
VENV ?= .venv
CONFIG ?= $(if $(DATA),configs/maple.yaml,configs/methods.yaml)
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: fit test lint install

fit: install
	$(BIN)/python -m lit_symrank fit --config $(CONFIG) $(if $(DATA),--data.path="$(DATA)") $(ARGS)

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
