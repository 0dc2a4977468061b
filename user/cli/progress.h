/* SPDX-License-Identifier: GPL-2.0 */
/* A progress line on stderr, if that is a terminal and the work takes long. */
#ifndef AUXTAP_CLI_PROGRESS_H
#define AUXTAP_CLI_PROGRESS_H

#include "decode/workers.h"

struct progress_line {
	u64 started_ms;
	u64 shown_ms; /* when it was last drawn; 0 if never */
};

struct progress progress_begin(struct progress_line *line);
void progress_end(const struct progress_line *line);

#endif
