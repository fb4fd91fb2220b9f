PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)

.PHONY: install demo test test-bounds test-isolated test-release lint results benchmarks

install: .venv/installed

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/installed-all: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[carla,dev,network,ray,sb3,sumo]'
	touch $@ .venv/installed

demo: .venv/installed
	$(BIN)/crosslight train configs/counts.yaml --out $(DEMO)/counts
	$(BIN)/crosslight evaluate $(DEMO)/counts --out $(DEMO)/evaluation

test: .venv/installed-all
	$(BIN)/pytest --numprocesses 2

# CARLA's Traffic Manager and Ray reach beyond loopback, so `make test` skips these wherever there is a network.
test-isolated: .venv/installed-all
	tools/isolated $(BIN)/pytest --numprocesses 2 --no-skips tests/carla tests/sweeps/test_on_ray.py

test-release:
	PYTHON=$(PYTHON) tools/check-release

# Numba checks no index by default. Code compiled with the check has a cache folder of its own.
test-bounds: .venv/installed-all
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest tests/sim tests/generators tests/envs/test_backends.py tests/envs/test_camera.py \
		tests/agents/test_replay.py tests/agents/test_dual_encoder.py

lint: .venv/installed-all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

results: .venv/installed-all
	$(BIN)/python -m benchmarks.results --out runs/results --page docs

benchmarks: .venv/installed-all
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.footprint
	$(BIN)/python -m benchmarks.camera
	$(BIN)/python -m benchmarks.playback
	$(BIN)/python -m benchmarks.fidelity
	tools/isolated $(BIN)/python -m benchmarks.carla
	$(BIN)/python -m benchmarks.learning
	$(BIN)/python -m benchmarks.features
