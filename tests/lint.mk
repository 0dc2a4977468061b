# SPDX-License-Identifier: GPL-2.0

.PHONY: format lint lint-format lint-shell lint-module lint-model

C_FILES := $(shell find kmod include user tests -name '*.[ch]' -o -name '*.cc')
SCRIPTS = $(shell grep -rlE '^\#(!/bin/(ba)?sh|!/usr/bin/env bash| shellcheck shell=)' .ci tests)

# The module's and the model's files need the headers of the kernel and of QEMU.
TIDY_FILES := $(filter-out kmod/% tests/kunit/% tests/vm/%,$(filter %.c %.cc,$(C_FILES)))
TIDY_FLAGS = $(if $(filter %.cc,$<),-Wall -Wextra,$(LANGUAGE) $(WARNINGS))

format:
	clang-format -i $(C_FILES)

lint:
	@tests/install-packages tests/packages/* tests/vm/packages*
	@$(MAKE) -s -k $(PARALLEL) lint-format lint-shell lint-module lint-model \
		$(patsubst %,$(BUILD)/lint/%.ok,$(TIDY_FILES))
	@echo "lint: clean"

lint-format:
	clang-format --dry-run --Werror $(C_FILES)

lint-shell:
	shellcheck -x $(SCRIPTS)

lint-model:
	tests/vm/lint

# The debug kernel builds the KUnit suites too.
lint-module:
	for kernel in 6.1 6.12 debug; do \
		$(RM) -r $(BUILD)/lint/kmod && \
		$(MAKE) module KDIR="$$(tests/vm/kernel-dir $$kernel)" MODULE_DIR=$(BUILD)/lint/kmod \
			C=1 CF=-Wsparse-error W=1 KCFLAGS=-Werror CONFIG_DEBUG_INFO_BTF_MODULES= || exit; \
	done

$(BUILD)/lint/%.ok: % .clang-tidy
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- $(TIDY_FLAGS) -Werror >$@.log 2>&1 || { cat $@.log; false; }
	$(CC) $(TIDY_FLAGS) $(CFLAGS) -Werror -MMD -MP -MT $@ -MF $@.d -S -o /dev/null $<
	@touch $@
