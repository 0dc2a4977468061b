/* SPDX-License-Identifier: GPL-2.0 */
/* The text of source files, as they are now. A zeroed cache is empty. */
#ifndef AUXTAP_PROCESS_SOURCE_TEXT_H
#define AUXTAP_PROCESS_SOURCE_TEXT_H

#include "process/source.h"

struct source_texts {
	const char *symfs; /* tried before the path itself; may be NULL */
	struct intern_set paths;
	struct map files; /* by interned path */
};

/* The line without its indentation, or NULL if it cannot be had. The caller frees it. */
char *source_text(struct source_texts *texts, struct source_line line);
void source_texts_free(struct source_texts *texts);

#endif
