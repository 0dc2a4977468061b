/* SPDX-License-Identifier: GPL-2.0 */
/* The file behind a mapping of a live process. */
#ifndef AUXTAP_CAPTURE_MAPPED_FILE_H
#define AUXTAP_CAPTURE_MAPPED_FILE_H

#include "perfdata/write_record.h"

/* Empty if the record has none. */
struct build_id mapped_file_build_id(const struct record_mmap2 *mapping);

/* A hash of its name and its build ID or inode; never 0. */
u64 mapped_file_identity(const struct record_mmap2 *mapping);

/*
 * Opens the very file that was mapped, even if it has been deleted or is in another mount
 * namespace; never another that has taken its @name. Returns a descriptor, or -1.
 */
int mapped_file_open(const struct record_mmap2 *mapping, const char *name);

#endif
