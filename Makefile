# Each target sets up what it needs in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint bench sweep man clean

demo: $(VENV)/has-product
	$(BIN)/hcluster agnes sample_data/iris.csv --linkage ward -k 3 --format dendrogram
	$(BIN)/hcluster agnes sample_data/iris.csv --linkage ward -k 3 --format clusters --verbose

test: $(VENV)/has-test
	$(BIN)/python -m pytest -q $(ARGS)

lint: $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/has-peers
	$(BIN)/python benchmarks/run.py $(ARGS)
	$(BIN)/python benchmarks/segments.py $(ARGS)
	$(BIN)/python benchmarks/biology.py $(ARGS)

sweep: $(VENV)/has-peers
	$(BIN)/python benchmarks/sweep.py $(ARGS)

man: $(VENV)/has-product
	$(BIN)/python docs/make_man.py

clean:
	rm -rf $(VENV) benchmarks/.work

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/has-peers: benchmarks/requirements.txt $(VENV)/has-product
	$(BIN)/python -m pip install -q -r $<
	touch $@

$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[$*]'
	touch $@
