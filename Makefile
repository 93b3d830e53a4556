# Each target first installs the packages that it lacks.
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

configure = toolkit=$$(scripts/cuda-toolkit.sh $(2)) && \
            cmake --preset $(1) $${toolkit:+"$$toolkit"} $(CMAKE_FLAGS)
# Debian's NumPy and SciPy belong to the system's Python.
configure_tests = $(call configure,$(1),test) -DSHOAL_PYTHON=/usr/bin/python3
run_tests = ctest --test-dir build/$(1) -j $(JOBS) --output-on-failure --no-tests=error
configure_with_python = scripts/python-env.sh test && $(call configure_tests,check) \
                  -DSHOAL_BUILD_PYTHON=ON -DPython_EXECUTABLE="$$PWD/build/python-test/bin/python"
run_pytest = PYTHONPATH=build/check/python SHOAL_CACHE_DIR=build/check/tests/kernel_cache \
             build/python-$(1)/bin/python -m pytest

.PHONY: demo test test-frameworks test-packaging bench lint clean

demo:
	@scripts/install-packages.sh build
	$(call configure,release,demo)
	cmake --build build/release -j $(JOBS) --target shoal-demo
	build/release/bin/shoal-demo

test:
	@scripts/install-packages.sh build test
	$(configure_with_python)
	cmake --build build/check -j $(JOBS)
	$(call run_tests,check)
	$(call run_pytest,test)
	$(call configure_tests,sanitize)
	cmake --build build/sanitize -j $(JOBS)
	$(call run_tests,sanitize)

# The Python suite again, with PyTorch and JAX: several gigabytes to download.
test-frameworks:
	@scripts/install-packages.sh build test
	$(configure_with_python)
	cmake --build build/check -j $(JOBS) --target _native
	scripts/python-env.sh frameworks
	SHOAL_REQUIRE_LIBRARIES=torch,jax $(call run_pytest,frameworks)

test-packaging:
	@scripts/install-packages.sh build test packaging
	$(configure_with_python)
	cmake --build build/check -j $(JOBS) --target shoal
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) tests/packaging/check_cmake.sh build/check
	scripts/python-env.sh packaging
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) tests/packaging/check_pip.sh build/python-packaging/bin/python

bench:
	@scripts/install-packages.sh build test
	$(call configure_tests,check)
	cmake --build build/check -j $(JOBS) --target shoal-bench
	build/check/bin/shoal-bench $(ARGS)

lint:
	@scripts/install-packages.sh build test lint
	$(configure_with_python)
	$(call configure_tests,sanitize)
	scripts/lint.sh $(JOBS)

clean:
	rm -rf build
