/* SPDX-License-Identifier: GPL-2.0 */
/* The source lines of an image's code, from its DWARF or that of its separate debug file. */
#ifndef AUXTAP_PROCESS_SOURCE_H
#define AUXTAP_PROCESS_SOURCE_H

#include "process/image.h"

struct source_line {
	const char *path; /* lives as long as the image */
	unsigned int line;
};

typedef VEC(struct source_line) source_line_vec;

/*
 * Replaces @frames by the line of the code at @address, then each line that it was inlined at,
 * from the innermost out. There are none if that is not known. Only one thread may call this.
 */
void image_source_lines(struct image *image, u64 address, source_line_vec *frames);

void image_free_source(struct image *image);

#endif
