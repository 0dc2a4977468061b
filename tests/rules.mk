# SPDX-License-Identifier: GPL-2.0
# The demo, the tests and the benchmarks. Each installs its packages first, and then builds on all
# cores.

PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
VM := tests/vm/run
BUILD_DIR := $(abspath $(BUILD))

.PHONY: demo test fixtures test-slow test-all bench programs test-programs test-packages traces
.PHONY: stock-kernel-tests debug-kernel-tests

include tests/programs/rules.mk
include tests/selftests/rules.mk
include tests/vm/rules.mk

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
PEERS := $(addprefix $(BUILD)/tests/peers/,libipt opencsd)

$(UNIT_TESTS): %: %.o $(call objects,$(wildcard tests/unit/support/*.c)) $(CORE)
	$(LINK) -o $@ $^ $(LIBS) -lcmocka -lipt

$(PEERS): %: %.o $(BUILD)/tests/peers/peer.o $(CORE)
	$(LINK) -o $@ $^ $(LIBS) -lipt -lopencsd_c_api -lopencsd

test-programs: $(UNIT_TESTS) $(PEERS) selftests

test-packages:
	@tests/install-packages tests/packages/build tests/packages/test tests/vm/packages
	@$(MAKE) -s $(PARALLEL) test-programs

FIXTURES := $(BUILD_DIR)/tests/fixtures
TRACES := $(BUILD_DIR)/tests/traces
WORKLOADS := python3 sqlite3 cc1 xz

# Recordings are made anew each time: they hold for one recorder and one set of system libraries.
fixtures: test-packages
	@$(RM) -r $(FIXTURES) && mkdir -p $(FIXTURES)
	$(VM) --share $(FIXTURES) -- tests/cli/record-fixtures $(FIXTURES) $(BUILD_DIR)/tests/programs

traces: test-packages
	@$(RM) -r $(TRACES) && mkdir -p $(TRACES)
	@for name in $(WORKLOADS); do \
		echo "Recording $$name in the VM"; \
		tests/workloads/run $$name $(TRACES) true && \
		$(VM) --timeout 900 --share $(TRACES) --count $(TRACES)/$$name.count -- \
			tests/workloads/run $$name $(TRACES) \
			auxtap record -o $(TRACES)/$$name.data -- || exit; \
	done

demo:
	@tests/install-packages tests/packages/build tests/vm/packages
	@$(MAKE) -s $(PARALLEL) $(BUILD)/auxtap $(BUILD)/tests/programs/threads
	$(VM) -- tests/demo $(BUILD_DIR)/tests/programs/threads

test: fixtures
	@tests/tally $(UNIT_TESTS) tests/cli/report.sh tests/cli/bad_input.sh tests/cli/coresight.sh \
		'$(VM) -- tests/selftests/run quick' tests/vm/selftest

SLOW_VM := $(VM) --timeout 3000

# Two lanes, since a VM that runs tests keeps about one core busy.
test-slow: traces
	@$(MAKE) -s arm64
	@$(MAKE) -s -k -j2 --output-sync stock-kernel-tests debug-kernel-tests

stock-kernel-tests:
	@tests/tally tests/cli/real_programs.sh \
		'$(SLOW_VM) --kernel 6.1 -- tests/selftests/run slow' \
		'$(SLOW_VM) --kernel 6.12 -- tests/selftests/run all' \
		'$(SLOW_VM) --trace none -- tests/selftests/run samples' \
		'$(SLOW_VM) --arch arm64 -- tests/selftests/run threads trbe' \
		'tests/vm/selftest --all'

DEBUG_RUN := $(SLOW_VM) --kernel debug -- tests/selftests/run

# Documentation/testing.md says why attach and filter are missing.
debug-kernel-tests:
	@tests/tally '$(DEBUG_RUN) quick kunit targets lifecycle' \
		'$(DEBUG_RUN) limits samples control flight' '$(DEBUG_RUN) code survival'

test-all: test
	@$(MAKE) test-slow

bench: traces
	tests/bench/decode $(addprefix $(TRACES)/,$(WORKLOADS))
	tests/bench/capture
