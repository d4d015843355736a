PYTHON ?= python$(shell cat .python-version)
# An install is remembered, so that a later one does not put the default torch over a CUDA 11.8 one.
ENVIRONMENT ?= $(or $(shell cat .venv/installed 2>/dev/null),envs/default.txt)
CORES ?= 8
BIN := $(CURDIR)/.venv/bin

.PHONY: install ablations test test-browser test-gpu test-oldest lint bench

install: .venv/installed

.venv/installed: pyproject.toml envs/constraints.txt $(ENVIRONMENT)
	test -d .venv || $(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --quiet --requirement $(ENVIRONMENT) --editable '.[test]'
	echo $(ENVIRONMENT) > $@

ablations: install
	"$(BIN)/snakemake" --cores $(CORES) all_ablations

test: lint
	"$(BIN)/pytest" --numprocesses 2 --dist loadgroup

# It needs chromium on the PATH, and leaves its screenshots in build/screenshots.
test-browser: install
	"$(BIN)/python" -m pip install --quiet --constraint envs/constraints.txt --editable '.[browser]'
	"$(BIN)/pytest" tests/browser

test-gpu: install
	"$(BIN)/python" -m tests.gpu

# The lowest version of each dependency that pyproject.toml allows, in an environment of its own.
OLDEST := build/oldest/bin
test-oldest:
	$(PYTHON) -m venv build/oldest
	$(OLDEST)/pip install --quiet uv
	$(OLDEST)/uv pip compile --quiet --resolution lowest-direct pyproject.toml --output-file build/oldest/versions.txt
	$(OLDEST)/uv pip install --quiet --python $(OLDEST)/python --requirement build/oldest/versions.txt --editable '.[test]'
	$(OLDEST)/pytest --numprocesses 2 --dist loadgroup

# mypy cannot follow the editable install, so it gets the package as a folder of links.
lint: install
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	mkdir -p build/mypy/superseg
	ln -sf ../../../model ../../../pipeline ../../../workflow build/mypy/superseg/
	cd build/mypy && "$(BIN)/mypy" --config-file ../../pyproject.toml --package superseg

bench: install
	"$(BIN)/python" -m benchmarks.run
