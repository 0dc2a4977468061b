# SPDX-License-Identifier: GPL-2.0
#
#   make            build/auxtap, and build/kmod/auxtap.ko if KDIR has kernel headers
#   make demo       trace a threaded program in a VM
#   make test       unit and CLI tests, and the kselftests on a stock kernel
#   make test-all   the same, then test-slow: other kernels and the slow checks
#   make bench      speed beside libipt and perf
#   make lint       clang-format, clang-tidy, shellcheck and sparse
#   make format     apply clang-format

KDIR ?= /lib/modules/$(shell uname -r)/build
BUILD ?= build

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wno-unused-parameter \
	    -Wno-missing-field-initializers
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -Iuser -Iinclude/uapi -pthread
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS) -Wl,--as-needed
LIBS := -lmnl -ldw -lelf -lZydis -ljansson -lzstd -lxxhash -linih -liberty

MAKEFLAGS += --no-builtin-rules --no-print-directory
.SECONDARY:
.DELETE_ON_ERROR:

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
CLI_SOURCES := $(wildcard user/cli/*.c)
CORE_SOURCES := $(filter-out $(CLI_SOURCES),$(wildcard user/*/*.c user/*/*/*.c))
CORE := $(BUILD)/libauxtap.a

.PHONY: all module clean
all: $(BUILD)/auxtap
ifneq ($(wildcard $(KDIR)/Makefile),)
all: module
else
all:
	@echo "No kernel headers in $(KDIR), so no module: install them, or set KDIR."
endif

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(CORE): $(call objects,$(CORE_SOURCES))
	$(RM) $@
	$(AR) rcs $@ $^

$(BUILD)/auxtap: $(call objects,$(CLI_SOURCES)) $(CORE)
	$(LINK) -o $@ $^ $(LIBS)

# Kbuild writes beside its sources, so it gets a mirror of links to them.
MODULE_DIR ?= $(BUILD)/kmod
module:
	@mkdir -p $(MODULE_DIR)
	@find $(MODULE_DIR) -type l -delete
	@find $(wildcard Kbuild kmod include tests/kunit) -name Kbuild -o -name '*.[ch]' | \
		while read -r file; do \
			mkdir -p "$(MODULE_DIR)/$$(dirname "$$file")"; \
			ln -s "$(CURDIR)/$$file" "$(MODULE_DIR)/$$file"; \
		done
	$(MAKE) -C $(KDIR) M=$(abspath $(MODULE_DIR)) modules

clean:
	$(RM) -r $(BUILD)

include tests/rules.mk
include tests/lint.mk

-include $(shell find $(addprefix $(BUILD)/,user tests lint) -name '*.d' 2>/dev/null)
