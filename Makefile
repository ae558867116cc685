# A short front for CMake. For example: make CMAKE_FLAGS=-DVOXCONE_CUDA=OFF
BUILD ?= build
CMAKE_FLAGS ?=
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
# Debian's Python packages serve this interpreter, which may not be the first on PATH.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

configure = cmake -S . -B $(BUILD) -DCMAKE_INSTALL_PREFIX="$(PREFIX)" $(CMAKE_FLAGS)
compile = MAKEFLAGS=--no-print-directory cmake --build $(BUILD) -j $(JOBS)

.PHONY: all demo test lint docs install clean
.NOTPARALLEL:

all:
	$(configure)
	$(compile)

demo:
	scripts/install-packages build
	$(configure)
	$(compile)
	$(BUILD)/voxcone demo

test:
	scripts/install-packages build test
	$(configure)
	$(compile) --target all tests
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error
	PYTHON=$(PYTHON) scripts/install-readers $(BUILD)/venv
	VOXCONE="$(abspath $(BUILD))/voxcone" $(BUILD)/venv/bin/python -m pytest -n $(JOBS) tests/cli
ifeq ($(findstring VOXCONE_SANITIZE,$(CMAKE_FLAGS)),)
	PYTHONPATH="$(abspath python)" VOXCONE_LIBRARY="$(abspath $(BUILD))/libvoxcone.so" \
	    $(BUILD)/venv/bin/python -m pytest tests/python
	PYTHONPATH="$(abspath python)" VOXCONE_LIBRARY="$(abspath $(BUILD))/libvoxcone.so" \
	    $(BUILD)/venv/bin/python -m pytest tests/docs
else
	@echo "SKIPPED tests/python and tests/docs: Python cannot load a library that is built with sanitizers"
endif

lint:
	scripts/install-packages build test lint
	$(configure)
	$(compile)
	PYTHON=$(PYTHON) scripts/lint $(BUILD)

docs: all
	$(PYTHON) scripts/options-page $(BUILD)/voxcone docs/options.md

install: all
	cmake --install $(BUILD)

clean:
	rm -rf $(BUILD)
