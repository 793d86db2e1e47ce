PYTHON ?= python3
BIN := .venv/bin

.PHONY: fuzz test lint

fuzz: .venv/installed
	$(BIN)/ircheck fuzz --time 60

test: .venv/installed
	$(BIN)/pytest -n auto

# mypy and import-linter need the tree as it is installed, with generators/ and oracles/ inside the package.
lint: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	rm -rf build
	$(BIN)/pip install --quiet --no-deps --target build/typed .
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml -p ircheck
	cd build/typed && ../../$(BIN)/lint-imports ../../pyproject.toml

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@
