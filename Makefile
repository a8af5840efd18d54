# Every target sets up what it needs in .venv. They take Python 3.11+ and a C compiler.
PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet
PYTEST := $(BIN)/python -m pytest
DEMO := build/demo.bm25
# In this order, because installing compiles too.
CORE := .venv/installed .venv/compiled

COMPILED := $(shell grep -rlx --include='*.py' 'import cython' bm25store) \
	$(shell find bm25store -name "*.pxd")

# What each kind of work installs. Asked for by name, the package that is already installed gains
# its extras without being compiled again.
for-demo := "bm25store[files]"
for-test := --group test "bm25store[eval,files,vectors,web]"
for-fronts := --group fronts "bm25store[dask,haystack,langchain,llamaindex,mcp]"
for-models := --group models "bm25store[models]"
for-lint := --group lint

.PHONY: demo test test-sanitized test-fronts test-models lint clean
.NOTPARALLEL:

demo: $(CORE) .venv/with-demo
	@mkdir -p build
	$(BIN)/bm25store index $(DEMO) docs
	$(BIN)/bm25store search $(DEMO) "recovering from a crash" -k 2
	$(BIN)/bm25store search $(DEMO) "怎样添加自定义词典" -k 2

test: $(CORE) .venv/with-test
	$(PYTEST) --ignore tests/fronts --ignore tests/lint --ignore tests/models -m "not fronts"

# Needs gcc. It compiles a copy of its own.
test-sanitized: .venv/with-test
	$(BIN)/python -m tools.reliability sanitizer --short 1

# Needs Chromium on PATH.
test-fronts: $(CORE) .venv/with-test .venv/with-fronts
	$(PYTEST) -o asyncio_mode=auto tests/fronts
	$(PYTEST) tests/docs -m fronts

# Downloads three small models from Hugging Face.
test-models: $(CORE) .venv/with-test .venv/with-models
	$(PYTEST) tests/models

# mypy reads the types of every optional library.
lint: .venv/with-lint .venv/with-test .venv/with-fronts .venv/with-models
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/python -m tools.lint
	$(BIN)/mypy tests/docs/typed_usage.py
	$(PYTEST) tests/lint

clean:
	rm -rf .venv build *.egg-info $(shell find bm25store -name "*.so" -o -name "*.pyd")

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) "pip>=25.1"
	$(INSTALL) --group build
	@echo "Compiling the core, which takes a minute or two."
	$(INSTALL) --no-build-isolation --editable .
	@touch $@ .venv/compiled

# A compiled module shadows its source, so an edit means nothing until this has run.
.venv/compiled: setup.py $(COMPILED)
	$(BIN)/python setup.py --quiet build_ext --inplace
	@touch $@

.venv/with-%: .venv/installed
	$(INSTALL) $(for-$*)
	@touch $@
