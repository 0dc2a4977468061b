# SPDX-License-Identifier: GPL-2.0

# The helper, the selftests and their programs for "tests/vm/run --arch arm64", which builds the
# module itself.
.PHONY: arm64
arm64:
	@tests/install-packages tests/vm/packages tests/vm/packages-arm64
	@sysroot=$$(tests/vm/sysroot) && \
	$(MAKE) -s $(PARALLEL) selftests BUILD=$(BUILD)/arm64 AR=aarch64-linux-gnu-ar \
		CC="aarch64-linux-gnu-gcc --sysroot=$$sysroot"
