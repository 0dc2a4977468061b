/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUXTAP_BASE_FILE_H
#define AUXTAP_BASE_FILE_H

#include "base/cursor.h"
#include "base/error.h"

/* The bytes of a whole file, mapped. Zeroed, it is empty. */
struct file_data {
	const u8 *bytes;
	size_t size;
};

/* A pipe is first copied to an unnamed file in $TMPDIR, so that it need not fit in memory. */
int file_map_fd(struct file_data *file, int fd);

/* As file_map_fd(), for an input that the user named; "-" is standard input. */
int file_map(struct file_data *file, const char *path, struct error *err);

/*
 * Opens a file that a recording names. Returns the descriptor or -errno. Anything but a regular
 * file is refused, because opening a FIFO or a device can hang or have effects.
 */
int file_open_regular(const char *path);

/* A descriptor of a copy of @bytes, or -1. */
int file_from_memory(struct cursor bytes);

void file_unmap(struct file_data *file);

static inline struct cursor file_cursor(const struct file_data *file)
{
	return cursor_over(file->bytes, file->size);
}

#endif
