/* SPDX-License-Identifier: GPL-2.0 */
/* Identifies the files that a target maps, and embeds those that a reader would not find. */
#ifndef AUXTAP_CAPTURE_CODE_FILES_H
#define AUXTAP_CAPTURE_CODE_FILES_H

#include "base/file.h"
#include "base/map.h"
#include "perfdata/write_record.h"

/* Mapping a file keeps it from going away, and takes no descriptor. */
struct kept_file {
	char *path;
	struct build_id id;
	struct file_data data;
};

struct code_files {
	struct sink *sink;
	bool embeds_all;
	bool has_compat_vdso;
	struct map listed;   /* by mapped_file_identity() */
	struct map examined; /* likewise, and by the time of change if there is no build ID */
	struct map embedded; /* by the start of the build ID */
	VEC(struct kept_file) kept;
};

void code_files_begin(struct code_files *files);
void code_files_see(struct code_files *files, const struct record_mmap2 *mapping);

/* Embeds the files that have been deleted or replaced since they were mapped. */
void code_files_end(struct code_files *files);
void code_files_free(struct code_files *files);

#endif
