/* SPDX-License-Identifier: GPL-2.0 */
/* Finds code by name, as filters and the trigger need it: by its place in a file. */
#ifndef AUXTAP_CAPTURE_LOCATE_H
#define AUXTAP_CAPTURE_LOCATE_H

#include "process/image.h"

struct code_range {
	u64 start; /* a file offset; for the kernel, an address */
	u64 size;
};

/* @name is as linked, or as report shows it. These return false if there is no such code. */
bool locate_function(struct image *image, const char *name, struct code_range *range);
bool locate_all_code(struct image *image, struct code_range *range);
bool locate_kernel_function(const char *name, struct code_range *range);

#endif
