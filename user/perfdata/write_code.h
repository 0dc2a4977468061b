/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the notes that carry code and symbols. */
#ifndef AUXTAP_PERFDATA_WRITE_CODE_H
#define AUXTAP_PERFDATA_WRITE_CODE_H

#include "base/cursor.h"
#include "perfdata/write_record.h"
#include "process/symbols.h"

/* An entry of perf's own list of build IDs. @mode is PERF_RECORD_MISC_USER or _KERNEL. */
void write_build_id(struct sink *sink, const char *path, const struct build_id *id, u16 mode);

void write_file(struct sink *sink, const struct build_id *id, struct cursor bytes);

/* @note lacks only its header. @bytes may be empty. */
void write_code(struct sink *sink, struct note_code *note, const char *name, struct cursor bytes);

/* Those of the last file or code. */
void write_symbols(struct sink *sink, const struct symbol *symbols, size_t count);

#endif
