// SPDX-License-Identifier: GPL-2.0
#include "base/base.h"
#include "process/debug_file.h"

bool debug_file_open(struct debug_file *file, int fd, const char *path, const char *symfs)
{
	/* libdwfl would take a relative one to be beside the file. */
	__autofree char *root = symfs ? lrealpath(symfs) : NULL;
	int own_fd = dup(fd);

	file->search_path = xasprintf(":.debug:%s/usr/lib/debug", root ?: "");
	file->callbacks = (Dwfl_Callbacks){ .find_debuginfo = dwfl_standard_find_debuginfo,
					    .debuginfo_path = &file->search_path };
	file->dwfl = dwfl_begin(&file->callbacks);
	/* With no descriptor it would open the path, which may be another file by now. */
	file->module = own_fd < 0 ? NULL : dwfl_report_elf(file->dwfl, path, path, own_fd, 0, true);
	if (!file->module)
		cleanup_close(&own_fd);
	return file->module;
}

void debug_file_close(struct debug_file *file)
{
	dwfl_end(file->dwfl);
	free(file->search_path);
}
