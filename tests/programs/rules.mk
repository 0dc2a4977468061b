# SPDX-License-Identifier: GPL-2.0
# The programs that the tests trace. Those in special/ each need a rule of their own.

PROGRAM_DIR := $(BUILD)/tests/programs
PLAIN_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c))
SPECIAL_PROGRAMS := threads-without-id first.so second.so

# These contain x86 code.
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine 2>/dev/null)),)
SPECIAL_PROGRAMS += shapes compat
else
PLAIN_PROGRAMS := $(filter-out %/jit,$(PLAIN_PROGRAMS))
endif

programs: $(PLAIN_PROGRAMS) $(addprefix $(PROGRAM_DIR)/,$(SPECIAL_PROGRAMS))

$(PLAIN_PROGRAMS): %: %.o
	$(LINK) -o $@ $^

$(PROGRAM_DIR)/threads-without-id: $(PROGRAM_DIR)/threads.o
	$(LINK) -Wl,--build-id=none -o $@ $^

$(PROGRAM_DIR)/second.so: CPPFLAGS += -DSECOND
$(PROGRAM_DIR)/first.so $(PROGRAM_DIR)/second.so: tests/programs/special/plugin.c
	@mkdir -p $(@D)
	$(COMPILE) -shared -fPIC -o $@ $<

# At -O1 the compiler keeps recursion, and does not clone or merge functions.
$(PROGRAM_DIR)/shapes: tests/programs/special/shapes.cc
	@mkdir -p $(@D)
	$(CXX) -O1 -g -Wl,-z,now -o $@ $<

$(PROGRAM_DIR)/compat: tests/programs/special/compat.S
	@mkdir -p $(@D)
	$(CC) -m32 -nostdlib -static -Wl,-z,noexecstack -o $@ $<
