# A short front for CMake. For example: make CMAKE_FLAGS=-DVOXCONE_CUDA=OFF
BUILD ?= build
CMAKE_FLAGS ?=
CTEST_FLAGS ?=
PREFIX ?= /usr/local
DIST ?= dist
JOBS ?= $(shell nproc)
# Debian's Python packages serve this interpreter, which may not be the first on PATH.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

# A new build folder is made for Ninja, if that is installed. One that exists keeps its generator.
generator = CMAKE_GENERATOR="$${CMAKE_GENERATOR:-$$(command -v ninja >/dev/null && echo Ninja)}"
configure = $(generator) cmake -S . -B $(BUILD) -DCMAKE_INSTALL_PREFIX="$(PREFIX)" $(CMAKE_FLAGS)
compile = MAKEFLAGS=--no-print-directory cmake --build $(BUILD) -j $(JOBS)
# The tests run side by side, so threads in NumPy would only spin.
built = OPENBLAS_NUM_THREADS=1 \
	VOXCONE="$(abspath $(BUILD))/voxcone" VOXCONE_LIBRARY="$(abspath $(BUILD))/libvoxcone.so"

.PHONY: all demo test lint docs baselines install package clean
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
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error $(CTEST_FLAGS)
	PYTHON=$(PYTHON) scripts/install-readers $(BUILD)/venv
	$(built) $(BUILD)/venv/bin/python -m pytest -n $(JOBS) tests/cli tests/scripts
ifeq ($(findstring VOXCONE_SANITIZE,$(CMAKE_FLAGS)),)
	$(built) PYTHONPATH="$(abspath python)" $(BUILD)/venv/bin/python -m pytest tests/python
	$(built) PYTHONPATH=tests/cli $(BUILD)/venv/bin/python -m pytest -n $(JOBS) tests/kept
	$(built) PYTHONPATH="$(abspath python)" $(BUILD)/venv/bin/python -m pytest tests/docs
else
	@echo "SKIPPED tests/python, tests/kept and tests/docs: Python cannot load a library that is built with sanitizers"
endif

lint:
	scripts/install-packages build test lint
	$(configure)
	$(compile)
	PYTHON=$(PYTHON) scripts/lint $(BUILD)

docs: all
	$(PYTHON) scripts/options-page $(BUILD)/voxcone docs/options.md
	$(PYTHON) scripts/manual-page $(BUILD)/voxcone >packaging/voxcone.1
	$(PYTHON) scripts/completion $(BUILD)/voxcone >packaging/completion.bash
	$(PYTHON) scripts/python-stub $(BUILD)/voxcone >python/voxcone/_keywords.pyi

# For a release: records the interface that tests/kept holds later versions to.
baselines: all
	scripts/install-packages test
	$(built) PYTHONPATH=tests/cli $(PYTHON) tests/kept/record.py

install: all
	DESTDIR="$(DESTDIR)" cmake --install $(BUILD)

package:
	scripts/install-packages build package
	$(configure)
	$(compile)
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)/package
	mkdir -p "$(DIST)" && mv $(BUILD)/package/*.deb "$(DIST)"
	PYTHON=$(PYTHON) scripts/build-wheel "$(DIST)" $(BUILD)

clean:
	rm -rf $(BUILD)
