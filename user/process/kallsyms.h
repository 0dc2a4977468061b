/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's code, as a list in the form of /proc/kallsyms describes it. */
#ifndef AUXTAP_PROCESS_KALLSYMS_H
#define AUXTAP_PROCESS_KALLSYMS_H

#include "process/symbols.h"

/* A stretch of code with one owner. */
struct kernel_range {
	char *name; /* "[kernel.kallsyms]", or a module's name in brackets */
	u64 start;
	u64 end;
	struct symbol_table symbols;
};

typedef VEC(struct kernel_range) kernel_ranges;

/* Empty if the file cannot be read, or hides its addresses. */
kernel_ranges kallsyms_read(const char *path);
void kernel_ranges_free(kernel_ranges *ranges);

#endif
