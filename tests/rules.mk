# SPDX-License-Identifier: GPL-2.0
# The demo, the tests and the benchmarks. Each installs its packages first, and then builds on all
# cores.

PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
VM := tests/vm/run
BUILD_DIR := $(abspath $(BUILD))

.PHONY: demo test fixtures test-slow test-all bench programs test-programs test-packages traces

include tests/programs/rules.mk
include tests/selftests/rules.mk
include tests/vm/rules.mk

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
PEERS := $(addprefix $(BUILD)/tests/peers/,libipt opencsd)

TEST_SUPPORT := $(call objects,$(wildcard tests/unit/support/*.c)) $(CORE)
ORACLES := -lipt -lopencsd_c_api -lopencsd

$(UNIT_TESTS): %: %.o $(TEST_SUPPORT)
	$(LINK) -o $@ $^ $(LIBS) -lcmocka $(ORACLES)

$(PEERS): %: %.o $(call objects,tests/peers/peer.c tests/peers/ranges.c) $(TEST_SUPPORT)
	$(LINK) -o $@ $^ $(LIBS) -lcmocka $(ORACLES)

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

# $(call record_workloads,DIR,VM OPTIONS,RECORD OPTIONS)
record_workloads = mkdir -p $(1) && for name in $(WORKLOADS); do \
		echo "Recording $(1)/$$name.data in the VM"; \
		tests/workloads/run $$name $(1) true && \
		$(VM) $(2) --timeout 900 --share $(1) --count $(1)/$$name.count -- \
			tests/workloads/run $$name $(1) auxtap record $(3) -o $(1)/$$name.data -- || exit; \
	done

# Seconds of trace fit into this, so a TRBE is drained in time even if the emulator's timer is late.
AMPLE_BUFFER := -m ,256M

traces: test-packages
	@$(MAKE) -s arm64
	@$(RM) -r $(TRACES)
	@$(call record_workloads,$(TRACES))
	@$(call record_workloads,$(TRACES)/arm64,--arch arm64 --cpus 1,$(AMPLE_BUFFER))

demo:
	@tests/install-packages tests/packages/build tests/vm/packages
	@$(MAKE) -s $(PARALLEL) $(BUILD)/auxtap $(BUILD)/tests/programs/threads
	$(VM) -- tests/demo $(BUILD_DIR)/tests/programs/threads

test: fixtures
	@tests/tally $(UNIT_TESTS) tests/cli/report.sh tests/cli/bad_input.sh tests/cli/coresight.sh \
		tests/cli/snapshot.sh tests/cli/selection.sh tests/cli/source.sh tests/cli/diff.sh \
		'$(VM) -- tests/selftests/run quick' tests/vm/selftest

# $(call selftests_on,VM OPTIONS,SUITES)
selftests_on = '$(VM) --timeout 3000 $(1) -- tests/selftests/run $(2)'
on_debug = $(call selftests_on,--kernel debug,$(1))
on_arm64 = $(call selftests_on,--arch arm64 $(1),$(2))

# Two run at a time, since a VM that runs tests keeps about one core busy. The short ones go last.
SLOW_RUNS := debug-targets 6.12 debug-attach trbe debug-samples etr debug-code rig debug-churn \
	     6.1 real-programs other-machines perf-reads
slow_debug-churn = '$(VM) --timeout 3000 --kernel debug --cpus 1 -- \
		   env ONLY=per-thread tests/selftests/run churn'
slow_debug-attach = $(call on_debug,attach filter)
slow_debug-targets = $(call on_debug,quick kunit targets lifecycle)
slow_debug-samples = $(call on_debug,limits samples control flight)
slow_debug-code = $(call on_debug,code survival)
slow_rig = 'tests/vm/selftest --all'
slow_6.12 = $(call selftests_on,--kernel 6.12,all)
slow_etr = $(call on_arm64,--trace etr,threads attach flight sinks busy)
slow_trbe = $(call on_arm64,--trace trbe,threads attach flight sinks busy)
slow_6.1 = $(call selftests_on,--kernel 6.1,slow)
slow_real-programs = tests/cli/real_programs.sh
slow_perf-reads = tests/cli/perf_reads.sh
slow_other-machines = $(call selftests_on,--trace none,samples) \
		      $(call on_arm64,--trace etr2 --vhe,threads sinks lifecycle)

test-slow: traces
	@$(MAKE) -s -k -j2 --output-sync $(SLOW_RUNS:%=test-slow-%)

test-slow-%:
	@tests/tally $(slow_$*)

test-all: test
	@$(MAKE) test-slow

bench: traces
	tests/bench/decode libipt $(WORKLOADS:%=$(TRACES)/%.data)
	SYMFS=$$(tests/vm/sysroot) tests/bench/decode opencsd $(WORKLOADS:%=$(TRACES)/arm64/%.data)
	$(if $(CORPUS),tests/bench/decode opencsd $(CORPUS)/coresight/snapshots/bugfix-exact-match,\
		@echo "CORPUS is not set, so the short CoreSight trace is skipped")
	tests/bench/capture
