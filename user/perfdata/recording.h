/* SPDX-License-Identifier: GPL-2.0 */
/* A recording as the analyses see it, whatever it was read from. */
#ifndef AUXTAP_PERFDATA_RECORDING_H
#define AUXTAP_PERFDATA_RECORDING_H

#include "decode/etm/etm.h"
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
	struct etm_format etm;
	bool has_trace_info;
	bool has_hardware_ids; /* these replace the trace IDs of the header */
	struct perf_record_time_conv time_conv;

	struct period span; /* from its first timed record to its last; zeroed if there is none */
	u64 samples;
	u64 lost_records;
	VEC(struct untraced) untraced;
	u64 stalls;
	u64 stalled_ns;
	u64 paused_ns;
	VEC(char *) warnings; /* each "cause; next step" */

	struct file_data file;
	VEC(struct file_data) buffers; /* of a snapshot */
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

/* These read everything but the trace and the samples. Close the recording after a failure too. */
int recording_open(struct recording *recording, const char *path, const char *symfs,
		   struct error *err);
int recording_open_raw_pt(struct recording *recording, const char *path,
			  const struct raw_image *images, size_t image_count, struct error *err);
/* @buffer names one of the snapshot's trace buffers, or is NULL for all. */
int recording_open_snapshot(struct recording *recording, const char *directory, const char *buffer,
			    struct error *err);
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

void recording_read_etm_info(struct recording *recording, struct cursor words);
void recording_read_hardware_id(struct recording *recording, const struct record *record);
void recording_finish_etm(struct recording *recording);

/* Makes an image of the part of a file that @raw describes. If that fails, it has a problem. */
struct image *recording_load_raw_image(struct recording *recording, const struct raw_image *raw);
void recording_map_raw_image(struct recording *recording, s32 tid, const struct raw_image *raw,
			     struct image *image);

#endif
