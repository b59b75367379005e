PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BUILD_INPUTS := pyproject.toml setup.py cext/build.py $(wildcard cext/*/*.[ch])

.PHONY: demo test lint test-c test-windows bench corpus models accuracy clean

# `make demo SOURCE=song.mp3` plays your own music. Read from the environment, a name needs no quoting here.
demo: $(VENV)/installed
	@$(BIN)/stream-seg demo $${SOURCE:+-- "$$SOURCE"}

test: $(VENV)/installed-dev
	$(BIN)/python -m pytest $(PYTEST_FLAGS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32 stream_seg
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin stream_seg
	$(BIN)/lint-imports --no-cache
	$(BIN)/python cext/check_includes.py

# Needs Wine and micromamba. `make test-windows PYTEST_FLAGS=tests/config` picks the tests.
test-windows: $(VENV)/installed-dev
	tests/package/wine/run.sh $(BIN)/python $(PYTEST_FLAGS)

test-c:
	$(MAKE) -C cext VARIANT=sanitized

# `make bench CORPUS=folder` measures on real music; without it, on synthesised music.
bench: $(VENV)/installed
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement benchmarks/requirements.txt
	$(BIN)/python benchmarks/speed.py $${CORPUS:+"$$CORPUS"}

# `make corpus FROM=folder` takes the files that lie there in place of downloading them.
corpus: $(VENV)/installed-dev
	$(BIN)/python -m corpus.build "$${CORPUS:-.corpus}" $${FROM:+--from "$$FROM"}

# `make models ONLY="sections auto" OUT=folder` picks the stages, and leaves the shipped models alone.
models: $(VENV)/installed-dev
	$(BIN)/python -m training "$${CORPUS:-.corpus}" --out "$${OUT:-stream_seg/models}" $(addprefix --only ,$(ONLY))

# `make accuracy SETS="sections club" MODELS=folder` picks the sets and the models.
accuracy: $(VENV)/installed-dev
	@$(BIN)/python -m benchmarks.accuracy "$${CORPUS:-.corpus}" $(SETS) $${MODELS:+--models "$$MODELS"}

clean:
	rm -rf build dist *.egg-info stream_seg/*.so stream_seg/*.pyd $(VENV)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: $(BUILD_INPUTS) | $(BIN)/python
	@echo "Installing stream-seg into $(VENV) ..."
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/installed-dev: $(BUILD_INPUTS) | $(BIN)/python
	@echo "Installing stream-seg[dev] into $(VENV) ..."
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	@touch $@ $(VENV)/installed
