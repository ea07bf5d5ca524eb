EXPERIMENT ?= demo
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
TORCH := $(shell grep '^torch==' requirements.lock)

.PHONY: train test lint bench install lock

train: $(READY)
	$(BIN)/python -m src.train +experiment=$(EXPERIMENT) $(ARGS)

test: $(READY)
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadgroup $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY) .venv-peer/.installed
	$(BIN)/python -m pip install --quiet -c requirements.lock -r benchmarks/requirements.txt
	$(BIN)/python -m benchmarks $(ARGS)

# Nkululeko has its own pins, so it gets its own environment.
.venv-peer/.installed:
	$(PYTHON) -m venv .venv-peer
	.venv-peer/bin/python -m pip install --quiet $(TORCH) nkululeko==1.14.1
	touch $@

install: $(READY)

$(READY): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
ifeq ($(shell uname -s)$(GPU),Linux)
	@# The usual Linux build of torch brings 2.7 GB of CUDA. uv knows where the CPU build is, if pip does not.
	$(BIN)/python -m pip install --quiet --no-compile --no-deps $(TORCH)+cpu 2>/dev/null || { \
	  $(BIN)/python -m pip install --quiet 'uv>=0.8' && \
	  $(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --torch-backend cpu $(TORCH); }
endif
	$(BIN)/python -m pip install --quiet --no-compile -r requirements.lock
	@# On every core, where pip would use one. Some packages hold examples that do not compile.
	@# An editable install leaves src uncompiled. Of transformers' many models, a run loads one.
	$(BIN)/python -W ignore -m compileall -qq -j 0 -x '/tests/|/transformers/models/' .venv/lib src || true
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	@# Compiles the loops for which the first command would otherwise wait.
	$(BIN)/voxpath measure tests/fixtures/synthetic_session.flac >/dev/null
	touch $@

# Resolves afresh in a scratch environment. torch is held so that its build does not change by chance.
lock:
	$(PYTHON) -m venv --clear build/lock
	build/lock/bin/python -m pip install --quiet $(TORCH) '.[dev]'
	build/lock/bin/python -m pip freeze --exclude voxpath | sed 's/+cpu$$//' > requirements.lock
