// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <sys/utsname.h>

#include "perfdata/recording.h"

void recording_warn(struct recording *recording, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vec_push(&recording->warnings, xvasprintf(format, args));
	va_end(args);
}

static bool has_times(const struct event_list *events)
{
	vec_for_each(attr, &events->attrs)
		if (!(*attr)->sample_id_all || !((*attr)->sample_type & PERF_SAMPLE_TIME))
			return false;
	return true;
}

static bool next_record(struct recording *recording, struct record *record)
{
	if (!perf_reader_next(&recording->reader, record))
		return false;
	if (!recording->position || record->type == PERF_RECORD_HEADER_ATTR)
		recording->ordered_only = !has_times(&recording->reader.events);
	recording->position++;
	if (recording->ordered_only)
		record->time = recording->position;
	return true;
}

static void list_build_id(struct recording *recording, const struct record *record)
{
	struct perf_record_build_id entry;
	struct cursor rest = record_read_fixed(record, &entry, sizeof(entry));
	bool sized = record->misc & PERF_RECORD_MISC_BUILD_ID_SIZE;
	struct build_id id = build_id_from_bytes(entry.build_id, sized ? entry.size : BUILD_ID_MAX);

	image_set_list_id(&recording->history.images, cursor_string(&rest), &id);
}

static void read_features(struct recording *recording)
{
	struct cursor list = recording->reader.features[PERF_FEATURE_BUILD_ID];
	struct utsname system;

	while (list.left) {
		struct perf_event_header header;

		cursor_copy(&list, &header, sizeof(header));
		list_build_id(
			recording,
			&(struct record){
				.misc = header.misc,
				.body = cursor_split(&list, (u64)header.size - sizeof(header)) });
	}
	recording->history.images.has_compat_vdso =
		strstr(perf_reader_string(&recording->reader, PERF_FEATURE_ARCH), "64");
	recording->history.images.from_this_kernel =
		!uname(&system) &&
		!strcmp(system.release,
			perf_reader_string(&recording->reader, PERF_FEATURE_OSRELEASE)) &&
		!strcmp(system.nodename,
			perf_reader_string(&recording->reader, PERF_FEATURE_HOSTNAME));
}

static void read_trace(struct recording *recording, const struct record *record)
{
	struct perf_record_auxtrace trace;

	record_read_fixed(record, &trace, sizeof(trace));
	aux_queues_add_data(&recording->queues, (struct aux_owner){ trace.tid, trace.cpu },
			    trace.idx, trace.offset, trace.reference, record->trace);
}

static void read_mark(struct recording *recording, const struct record *record)
{
	struct cursor body = record->body;
	u64 from = cursor_u64(&body), size = cursor_u64(&body), flags = cursor_u64(&body);
	struct aux_mark mark = {
		.time = record->time,
		.gap = flags &
		       (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_COLLISION),
		.raw = flags & PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW,
	};

	if (flags & PERF_AUX_FLAG_OVERWRITE)
		from -= min(from, size);
	mark.offset = from + size;
	aux_queues_add_mark(&recording->queues, (struct aux_owner){ record->tid, record->cpu },
			    from, mark);
}

/* CoreSight's header does not say whether buffers are per CPU, and marks can precede all data. */
static bool has_cpu_buffers(struct cursor file)
{
	struct perf_record_auxtrace trace = { .cpu = -1 };
	struct perf_reader reader;
	struct record record;
	struct error unused;

	if (!perf_reader_open(&reader, file, &unused))
		while (!trace.size && perf_reader_next(&reader, &record))
			if (record.type == PERF_RECORD_AUXTRACE)
				record_read_fixed(&record, &trace, sizeof(trace));
	perf_reader_close(&reader);
	return (s32)trace.cpu >= 0;
}

static int read_record(struct recording *recording, const struct record *record, struct error *err)
{
	struct cursor body = record->body;

	/* Records that describe what was running already have no time. */
	if (record->time && record->time != UINT64_MAX && !recording->ordered_only) {
		recording->span.since = min(recording->span.since ?: record->time, record->time);
		recording->span.until = max(recording->span.until, record->time);
	}

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		recording->samples++;
		history_mention(&recording->history, record->pid, record->tid);
		break;
	case PERF_RECORD_LOST:
		cursor_u64(&body);
		fallthrough;
	case PERF_RECORD_LOST_SAMPLES:
		recording->lost_records += cursor_u64(&body);
		break;
	case PERF_RECORD_AUX:
		read_mark(recording, record);
		break;
	case PERF_RECORD_AUX_OUTPUT_HW_ID:
		recording_read_hardware_id(recording, record);
		break;
	case PERF_RECORD_TIME_CONV:
		/* Older versions end it after time_zero. */
		cursor_copy(&body, (u8 *)&recording->time_conv + sizeof(struct perf_event_header),
			    min(body.left,
				sizeof(recording->time_conv) - sizeof(struct perf_event_header)));
		break;
	case PERF_RECORD_AUXTRACE:
		read_trace(recording, record);
		break;
	case PERF_RECORD_AUXTRACE_INFO:
		if (recording->has_trace_info)
			break;
		recording->has_trace_info = true;
		recording->queues.per_cpu = has_cpu_buffers(file_cursor(&recording->file));
		recording_read_trace_info(recording, record);
		break;
	case PERF_RECORD_HEADER_BUILD_ID:
		list_build_id(recording, record);
		break;
	case PERF_RECORD_TEXT_POKE:
		carried_read_poke(&recording->carried, &recording->history, record);
		break;
	case PERF_RECORD_AUXTAP_NOTE:
		return recording_read_note(recording, record, err);
	default:
		recording_read_side_band(recording, record);
	}
	return 0;
}

static int read_records(struct recording *recording, struct error *err)
{
	struct record record;
	int ret = perf_reader_open(&recording->reader, file_cursor(&recording->file), err);

	while (!ret && next_record(recording, &record))
		ret = read_record(recording, &record, err);
	return ret;
}

int recording_open(struct recording *recording, const char *path, const char *symfs,
		   struct error *err)
{
	int ret;

	*recording = (struct recording){ .history.images.symfs = symfs };
	ret = file_map(&recording->file, path, err);
	if (ret)
		return ret;
	ret = read_records(recording, err);
	if (ret) {
		error_prefix(err, "%s", path);
		return ret;
	}
	if (*recording->reader.damage.message)
		recording_warn(recording, "%s: %s", path, recording->reader.damage.message);
	read_features(recording);
	recording_finish_etm(recording);
	carried_finish(&recording->carried, &recording->history);
	history_finish(&recording->history);
	aux_queues_finish(&recording->queues);
	return 0;
}

void recording_close(struct recording *recording)
{
	vec_for_each(warning, &recording->warnings)
		free(*warning);
	vec_free(&recording->warnings);
	vec_free(&recording->untraced);
	aux_queues_free(&recording->queues);
	carried_free(&recording->carried);
	history_free(&recording->history);
	perf_reader_close(&recording->reader);
	file_unmap(&recording->file);
	vec_for_each(buffer, &recording->buffers)
		file_unmap(buffer);
	vec_free(&recording->buffers);
	etm_format_free(&recording->etm);
}

void recording_visit_samples(struct recording *recording,
			     void (*visit)(void *data, const struct record *sample), void *data)
{
	struct record record;

	if (!recording->samples)
		return;
	perf_reader_rewind(&recording->reader);
	recording->position = 0;
	while (next_record(recording, &record))
		if (record.type == PERF_RECORD_SAMPLE)
			visit(data, &record);
}
