PYTHON ?= python3
BIN := .venv/bin
# Tests and campaigns start many short processes, which would each compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: fuzz test lint

fuzz: .venv/installed
	$(BIN)/ircheck fuzz --time 60

test: .venv/with-tvm
	$(BIN)/pytest -n auto

# mypy and import-linter need the tree as it is installed, with generators/ and oracles/ inside the package.
lint: .venv/with-tvm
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

# The adapters' tests need today's TVM and ONNX. Where one has no wheel they are skipped, and counted.
.venv/with-tvm: .venv/installed
	-$(BIN)/pip install --quiet --editable '.[tvm]'
	-$(BIN)/pip install --quiet --editable '.[onnx]'
	touch $@
