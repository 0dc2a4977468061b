# SPDX-License-Identifier: GPL-2.0

# Builds what tests/selftests/run needs. That runs as root, with the module loaded.
.PHONY: selftests
selftests: $(BUILD)/auxtap $(BUILD)/tests/selftests/abi programs

$(BUILD)/tests/selftests/abi: $(BUILD)/tests/selftests/abi.o $(CORE)
	$(LINK) -o $@ $^ $(LIBS)
