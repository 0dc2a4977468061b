/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the records of a perf.data file, in its seekable or its piped form. */
#ifndef AUXTAP_PERFDATA_READER_H
#define AUXTAP_PERFDATA_READER_H

#include <zstd.h>

#include "base/error.h"
#include "perfdata/record.h"

struct perf_reader {
	struct event_list events;
	struct cursor features[PERF_FEATURE_BITS]; /* empty where absent; piped ones fill in late */

	/* Why the records ended early, if they did. What came before is sound. */
	struct error damage;
	u64 unread; /* bytes of records that are missing, or lie past the damage */

	struct cursor file;
	struct cursor data;
	struct cursor rest; /* the unread part of @data */
	bool rereading;

	/* The records of "perf record -z" are one zstd stream, cut up into COMPRESSED records. */
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed;
	u8 *window;
	struct cursor unpacked; /* the unread part of @window */
};

/* @file must outlive the reader. Close it after a failure too. */
int perf_reader_open(struct perf_reader *reader, struct cursor file, struct error *err);
void perf_reader_close(struct perf_reader *reader);

/* Returns false at the end. @record->body lasts until the next call, @record->trace for good. */
bool perf_reader_next(struct perf_reader *reader, struct record *record);
void perf_reader_rewind(struct perf_reader *reader);

/* The text of a feature that is one string, or "". */
const char *perf_reader_string(const struct perf_reader *reader, enum perf_feature feature);

#endif
