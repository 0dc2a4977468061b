/* SPDX-License-Identifier: GPL-2.0 */
/* An ELF file together with its separate debug file, if it has one, at its link-time addresses. */
#ifndef AUXTAP_PROCESS_DEBUG_FILE_H
#define AUXTAP_PROCESS_DEBUG_FILE_H

#include <elfutils/libdwfl.h>
#include <stdbool.h>

/* libdwfl points into it, so it must not move while it is open. */
struct debug_file {
	char *search_path;
	Dwfl_Callbacks callbacks;
	Dwfl *dwfl;
	Dwfl_Module *module;
};

/* Looks beside @path, and under @symfs if that is not NULL. Close it after a failure too. */
bool debug_file_open(struct debug_file *file, int fd, const char *path, const char *symfs);
void debug_file_close(struct debug_file *file);

#endif
