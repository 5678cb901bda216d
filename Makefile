# The commands that people type. CMake does the building.

PREFIX ?= /usr/local
BUILD ?= build
CMAKE_OPTIONS ?= -DCMAKE_BUILD_TYPE=Release
CLANG = -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++
# make SANITIZE=address or SANITIZE=thread builds in a folder of its own.
ifdef SANITIZE
BUILD = build/$(SANITIZE)
CMAKE_OPTIONS = $(CLANG) -DTARN_SANITIZE$(if $(filter thread,$(SANITIZE)),_THREADS)=ON
endif
PYTHON = "$$(scripts/setup-tests)/bin/python"
export TARN ?= $(abspath $(BUILD))/tarn

.PHONY: all demo install package test test-corpus test-matrix test-upgrade fuzz soak bench lint format clean test-packages

all: $(BUILD)/build.ninja
	cmake --build $(BUILD)

$(BUILD)/build.ninja: scripts/install-packages
	scripts/install-packages build
	$(if $(SANITIZE),scripts/install-packages sanitize)
	root=$$(scripts/fetch-duckdb) && cmake -S . -B $(BUILD) -G Ninja -DDuckDB_ROOT="$$root" $(CMAKE_OPTIONS)

demo: all
	$(TARN) demo

install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)"

package: all
	scripts/install-packages package
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)/packages

test-packages:
	scripts/install-packages test

test: all test-packages
	$(PYTHON) -m pytest $(TESTS)

test-corpus: all test-packages
	$(if $(CORPUS),,$(error Name the corpus folder: make test-corpus CORPUS=DIR. See docs/testing.md))
	CORPUS="$(abspath $(CORPUS))" $(PYTHON) -m pytest tests/corpus $(TESTS)

test-matrix: all test-packages
	$(PYTHON) -m pytest tests/matrix $(TESTS)

test-upgrade: all test-packages
	$(if $(FROM),,$(error Name the earlier commit: make test-upgrade FROM=COMMIT))
	TARN_UPGRADE_FROM="$(FROM)" $(PYTHON) -m pytest tests/upgrade

fuzz:
	env -u TARN TARN_FUZZ_SECONDS=$(or $(SECONDS),300) $(MAKE) SANITIZE=address test TESTS="-s tests/fuzz $(TESTS)"

soak: all test-packages
	$(PYTHON) -m pytest -s tests/soak

bench: all test-packages
	$(PYTHON) -m bench $(PARTS)

lint: all
	scripts/install-packages lint
	scripts/lint $(BUILD)

format:
	scripts/install-packages lint
	git ls-files '*.c' '*.h' '*.cpp' '*.hpp' | xargs clang-format -i
	$(PYTHON) -m ruff format

clean:
	rm -rf $(BUILD)
