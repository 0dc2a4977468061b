# SPDX-License-Identifier: GPL-2.0

# Programs that the tests trace.
PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c))

$(BUILD)/tests/programs/%: $(BUILD)/tests/programs/%.o
	$(LINK) -o $@ $^

.PHONY: programs lint format
programs: $(PROGRAMS)

-include tests/selftests/rules.mk

C_FILES = $(shell find kmod include user tests -name '*.[ch]' -o -name '*.cc')
SCRIPTS = $(shell grep -rlE '^\#(!/bin/(ba)?sh|!/usr/bin/env bash| shellcheck shell=)' .ci tests)
TIDY_FILES = $(filter-out kmod/% tests/kunit/% tests/vm/%,$(filter %.c,$(C_FILES)))

format:
	clang-format -i $(C_FILES)

$(BUILD)/lint/%.tidy: %.c .clang-tidy $(BUILD)/%.o
	clang-tidy --quiet $< -- $(LANGUAGE) $(WARNINGS) 2>&1 | grep -v ' generated\.$$' | (! grep '')
	$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) -Werror -S -o /dev/null $<
	@mkdir -p $(@D) && touch $@

lint: $(patsubst %.c,$(BUILD)/lint/%.tidy,$(TIDY_FILES))
	clang-format --dry-run --Werror $(C_FILES)
	shellcheck -x $(SCRIPTS)

$(BUILD)/tests/peers/libipt_count: $(BUILD)/tests/peers/libipt_count.o $(CORE)
	$(LINK) -o $@ $^ $(LIBS) -lipt

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))

$(UNIT_TESTS): %: %.o $(call objects,$(wildcard tests/unit/support/*.c)) $(CORE)
	$(LINK) -o $@ $^ $(LIBS) -lcmocka -lipt

unit-tests: $(UNIT_TESTS)
