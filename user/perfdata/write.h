/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sink that writes perf.data. After each flush the header's data size covers every whole record
 * written, so the file opens whenever the writer dies. The features, with the AUXTRACE index and
 * the build IDs among them, follow at the close; a file without any is unfinished.
 */
#ifndef AUXTAP_PERFDATA_WRITE_H
#define AUXTAP_PERFDATA_WRITE_H

#include "perfdata/write_sink.h"

struct writer;

/* Makes a private file at @path. What was there becomes PATH.old, and no symlink is followed. */
int writer_open(struct writer **out, const char *path, struct error *err);

struct sink *writer_sink(struct writer *writer);

/* Finishes the file and frees @writer, even if it fails. Sets @size to that of the file. */
int writer_close(struct writer *writer, u64 *size, struct error *err);

#endif
