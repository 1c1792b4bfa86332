PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

ifneq ($(shell $(PYTHON) -c "import sys; print(sys.version_info >= (3, 15))" 2>/dev/null),True)
$(error MovieLights needs Python 3.15, and $(PYTHON) is older or missing. Try: make PYTHON=python3.15)
endif

.PHONY: install demo test lint

install: $(VENV)/installed-dev

demo: $(VENV)/installed
	$(BIN)/movielights demo

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear $(VENV)

$(VENV)/installed: $(VENV)/pyvenv.cfg pyproject.toml
	$(BIN)/pip install --only-binary :all: --editable .
	touch $@

# OpenTimelineIO is compiled. Unless its build is told which Python to use, it may pick a pyenv shim and fail.
$(VENV)/installed-dev: $(VENV)/pyvenv.cfg pyproject.toml
	CMAKE_ARGS="$(CMAKE_ARGS) -DPYTHON_EXECUTABLE=$(shell $(PYTHON) -c "import sys; print(sys._base_executable)")" \
		$(BIN)/pip install --editable ".[dev]"
	touch $@ $(VENV)/installed
