# Each target first installs the packages that it lacks.
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

configure = toolkit=$$(scripts/cuda-toolkit.sh $(2)) && \
            cmake --preset $(1) $${toolkit:+"$$toolkit"} $(CMAKE_FLAGS)
# Debian's NumPy and SciPy belong to the system's Python.
configure_tests = $(call configure,$(1),test) -DSHOAL_PYTHON=/usr/bin/python3
run_tests = ctest --test-dir build/$(1) -j $(JOBS) --output-on-failure --no-tests=error

.PHONY: demo test bench lint clean

demo:
	@scripts/install-packages.sh build
	$(call configure,release,demo)
	cmake --build build/release -j $(JOBS) --target shoal-demo
	build/release/bin/shoal-demo

test:
	@scripts/install-packages.sh build test
	$(call configure_tests,check)
	cmake --build build/check -j $(JOBS)
	$(call run_tests,check)
	$(call configure_tests,sanitize)
	cmake --build build/sanitize -j $(JOBS)
	$(call run_tests,sanitize)

bench:
	@scripts/install-packages.sh build test
	$(call configure_tests,check)
	cmake --build build/check -j $(JOBS) --target shoal-bench
	build/check/bin/shoal-bench $(ARGS)

lint:
	@scripts/install-packages.sh build test lint python
	$(call configure_tests,check)
	$(call configure_tests,sanitize)
	scripts/lint.sh $(JOBS)

clean:
	rm -rf build
