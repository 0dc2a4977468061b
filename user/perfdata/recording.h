/* SPDX-License-Identifier: GPL-2.0 */
/* A recording as the analyses see it, whatever it was read from. */
#ifndef AUXTAP_PERFDATA_RECORDING_H
#define AUXTAP_PERFDATA_RECORDING_H

#include "decode/pt/pt.h"
#include "perfdata/carried.h"
#include "perfdata/reader.h"

/* Threads that the recorder could not follow. */
struct untraced {
	const char *reason;
	u64 threads;
};

struct recording {
	struct history history;
	struct aux_queues queues;
	const struct trace_format *format; /* NULL if there is no trace that we can decode */
	struct pt_format pt;

	u64 samples;
	u64 lost_records;
	VEC(struct untraced) untraced;
	u64 stalls;
	u64 stalled_ns;
	u64 paused_ns;
	VEC(char *) warnings; /* each "cause; next step" */

	struct file_data file;
	struct perf_reader reader;
	struct carried_code carried;
	bool ordered_only; /* records have no times, so their positions stand in */
	u64 position;
};

/* A part of a file that was mapped at @address when a raw trace was taken. */
struct raw_image {
	const char *path;
	u64 offset;
	u64 size;
	u64 address;
};

/* Both read everything but the trace and the samples. Close the recording after a failure too. */
int recording_open(struct recording *recording, const char *path, const char *symfs,
		   struct error *err);
int recording_open_raw_pt(struct recording *recording, const char *path,
			  const struct raw_image *images, size_t image_count, struct error *err);
void recording_close(struct recording *recording);

/* Calls @visit for each sample, with a time that the history understands. */
void recording_visit_samples(struct recording *recording,
			     void (*visit)(void *data, const struct record *sample), void *data);

/* For the readers in this directory. */
__printf(2, 3) void recording_warn(struct recording *recording, const char *format, ...);
void recording_read_side_band(struct recording *recording, const struct record *record);
int recording_read_note(struct recording *recording, const struct record *record,
			struct error *err);
void recording_read_trace_info(struct recording *recording, const struct record *record);

#endif
