PYTHON ?= python3
PEERS_PYTHON ?= python3.14
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PEERS := $(BIN:.venv/%=.peers/%)
SERVER := $(BIN:.venv/%=.server/%)

.PHONY: run test lint bench replay

run: .venv/run.stamp
	$(BIN)/epivane app $(ARGS)

test: .venv/dev.stamp
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# REPLAY names a folder of hub rounds; see docs/benchmarks.md.
bench: .venv/dev.stamp .peers/peers.stamp .server/server.stamp
	$(BIN)/python -m benchmarks.beside_peers $(PEERS)/python
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.browser_speed
	$(BIN)/python -m benchmarks.crowd --python $(abspath $(SERVER))/python
	$(BIN)/python -m benchmarks.crowd --python $(abspath $(SERVER))/python --minutes 30
	$(BIN)/python -m benchmarks.crowd --python $(abspath $(SERVER))/python --viewers 1 --minutes 3
	$(BIN)/python -m benchmarks.worker_memory
	$(BIN)/python -m benchmarks.reading
	$(BIN)/python -m benchmarks.coverage
	$(BIN)/python -m benchmarks.events
	$(BIN)/python -m benchmarks.studies
	$(if $(REPLAY),$(MAKE) replay)

replay: .venv/dev.stamp .peers/peers.stamp
	$(BIN)/python -m benchmarks.replay $(REPLAY) --peers $(PEERS)/python --split 2021-09-01
	$(BIN)/python -m benchmarks.ablation $(REPLAY)

# statsforecast needs an older pandas than ours, and neuralforecast's ray has no build for Python 3.15.
.peers/peers.stamp: benchmarks/peers/requirements.txt
	$(PEERS_PYTHON) -m venv .peers
	$(PEERS)/python -m pip install --requirement $<
	touch $@

# What Community Cloud installs. The extras would add to the memory that is measured.
.server/server.stamp: requirements.txt
	$(PYTHON) -m venv .server
	$(SERVER)/python -m pip install --requirement $<
	touch $@

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Python 3.15 or later is needed: make PYTHON=python3.15")'
	$(PYTHON) -m venv .venv

.venv/run.stamp: requirements.txt pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --editable .
	touch $@

.venv/dev.stamp: requirements.txt pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --editable ".[dev]"
	touch $@ .venv/run.stamp
