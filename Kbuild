# SPDX-License-Identifier: GPL-2.0
ccflags-y := -I$(src)/include/uapi -I$(src)/kmod -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'

obj-m := auxtap.o
auxtap-y := $(addprefix kmod/, main.o netlink.o config.o device.o session.o follow.o thread.o \
			       hold.o equipment.o stream.o cpu.o relay.o unexported.o)

# AUXTAP_KUNIT=y links in the KUnit suites, which then run whenever the module is loaded.
auxtap-$(AUXTAP_KUNIT) += $(patsubst $(src)/%.c,%.o,$(wildcard $(src)/tests/kunit/*.c))
