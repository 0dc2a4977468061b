// SPDX-License-Identifier: GPL-2.0
#include "perfdata/reader.h"

/* Holds the largest record, whose size is a 16-bit number, several times over. */
#define WINDOW_SIZE (256 * 1024)

static int refuse_magic(struct cursor file, struct error *err)
{
	static const struct {
		const char *magic, *tool;
	} packers[] = {
		{ "\x1f\x8b", "gzip" },
		{ "\x28\xb5\x2f\xfd", "zstd" },
		{ "\xfd\x37\x7a\x58", "xz" },
		{ "BZh", "bzip2" },
	};
	struct cursor start = file;

	if (!file.left)
		return error_set(err, EINVAL, "the file is empty; record again");
	if (cursor_u64(&start) == __builtin_bswap64(PERF_FILE_MAGIC))
		return error_set(err, ENOTSUP,
				 "a big-endian machine wrote this file; read it with perf");
	for (size_t i = 0; i < ARRAY_SIZE(packers) && !start.overrun; i++)
		if (!memcmp(file.data, packers[i].magic, strlen(packers[i].magic)))
			return error_set(
				err, EINVAL,
				"the file is compressed; pipe it in: %s -dc FILE | auxtap ... -i -",
				packers[i].tool);
	return error_set(
		err, EINVAL,
		"not a perf.data file; for a bare Intel PT stream, add --raw pt and --image");
}

static bool read_events(struct perf_reader *reader, const struct perf_file_header *header)
{
	struct cursor entries = cursor_at(reader->file, header->attrs.offset, header->attrs.size);
	size_t id_bytes = 0;

	if (header->attr_size < PERF_ATTR_SIZE_VER0 + sizeof(struct perf_file_section))
		return false;
	while (entries.left) {
		struct perf_file_section section;
		struct cursor attr = cursor_split(&entries, header->attr_size - sizeof(section));
		struct cursor ids;

		cursor_copy(&entries, &section, sizeof(section));
		ids = cursor_at(reader->file, section.offset, section.size);
		/* Lists that overlap could take quadratic time to read. */
		id_bytes += ids.left;
		if (entries.overrun || id_bytes > reader->file.left)
			return false;
		event_list_add(&reader->events, attr, ids);
	}
	return reader->events.attrs.count;
}

static void read_features(struct perf_reader *reader, const struct perf_file_header *header)
{
	struct cursor table = reader->file;

	cursor_take(&table, header->data.offset);
	cursor_take(&table, header->data.size);
	for (size_t bit = 0; bit < PERF_FEATURE_BITS; bit++) {
		struct perf_file_section section;

		if (!(header->features[bit / 64] & BIT(bit % 64)))
			continue;
		cursor_copy(&table, &section, sizeof(section));
		reader->features[bit] = cursor_at(reader->file, section.offset, section.size);
		if (table.overrun || reader->features[bit].overrun)
			error_format(
				&reader->damage,
				"the file is cut short, so its list of build IDs may be missing; copy it again");
	}
}

/* perf leaves the size of the data for last, and auxtap the features. */
static bool is_finished(const struct perf_file_header *header)
{
	static const u64 none[ARRAY_SIZE(header->features)];

	return header->data.size && memcmp(header->features, none, sizeof(none)) != 0;
}

int perf_reader_open(struct perf_reader *reader, struct cursor file, struct error *err)
{
	struct perf_file_header header;
	struct cursor cur = file;

	*reader = (struct perf_reader){ .file = file };
	if (cursor_u64(&cur) != PERF_FILE_MAGIC)
		return refuse_magic(file, err);
	if (cursor_u64(&cur) == PERF_PIPE_HEADER_SIZE) {
		reader->data = reader->rest = cur;
		return 0;
	}

	cur = file;
	cursor_copy(&cur, &header, sizeof(header));
	if (cur.overrun || header.data.offset > file.left || !read_events(reader, &header))
		return error_set(
			err, EINVAL,
			"the file's header is damaged or cut short; copy or record it again");

	reader->data = cursor_at(file, header.data.offset, file.left - header.data.offset);
	if (is_finished(&header)) {
		reader->data.left = min(reader->data.left, header.data.size);
		reader->unread = header.data.size - reader->data.left;
		read_features(reader, &header);
		if (reader->unread)
			error_format(&reader->damage,
				     "the file is cut short, and %" PRIu64
				     " bytes of its records are missing; copy it again",
				     reader->unread);
	} else {
		error_format(
			&reader->damage,
			"the recording was not finished, so it ends early; all that was written is read");
	}
	reader->rest = reader->data;
	return 0;
}

void perf_reader_close(struct perf_reader *reader)
{
	event_list_free(&reader->events);
	ZSTD_freeDStream(reader->zstd);
	free(reader->window);
}

void perf_reader_rewind(struct perf_reader *reader)
{
	reader->rest = reader->data;
	reader->rereading = true;
	reader->packed = (ZSTD_inBuffer){};
	reader->unpacked = (struct cursor){};
	if (reader->zstd)
		ZSTD_initDStream(reader->zstd);
}

const char *perf_reader_string(const struct perf_reader *reader, enum perf_feature feature)
{
	struct cursor cur = reader->features[feature];

	cursor_u32(&cur);
	return cursor_string(&cur);
}

static bool stop(struct perf_reader *reader, const char *what)
{
	if (!*reader->damage.message)
		error_format(
			&reader->damage,
			"%s near byte %zu, so the rest of the file is left out; copy or record it again",
			what, (size_t)(reader->rest.data - reader->file.data));
	if (!reader->rereading)
		reader->unread += reader->rest.left;
	reader->rest.left = 0;
	reader->packed = (ZSTD_inBuffer){};
	reader->unpacked.left = 0;
	return false;
}

/* Takes a whole record from @from, or returns false with @from unmoved. */
static bool take_record(struct cursor *from, struct record *record)
{
	struct perf_event_header header;
	struct cursor cur = *from;

	cursor_copy(&cur, &header, sizeof(header));
	*record = (struct record){
		.type = header.type,
		.misc = header.misc,
		.body = cursor_split(&cur, (u64)header.size - sizeof(header)),
	};
	if (cur.overrun)
		return false;
	*from = cur;
	return true;
}

static void start_unpacking(struct perf_reader *reader, struct record *record)
{
	struct cursor packed = record->body;

	if (record->type == PERF_RECORD_COMPRESSED2)
		packed = cursor_split(&record->body, cursor_u64(&record->body));
	if (!reader->zstd) {
		reader->zstd = ZSTD_createDStream();
		reader->window = xmalloc(WINDOW_SIZE);
	}
	reader->packed = (ZSTD_inBuffer){ .src = packed.data, .size = packed.left };
}

/* Returns whether more bytes came. A record can continue in the next COMPRESSED one. */
static bool unpack(struct perf_reader *reader)
{
	size_t kept = reader->unpacked.left;
	ZSTD_outBuffer out = { .dst = reader->window, .size = WINDOW_SIZE, .pos = kept };

	if (!reader->packed.src)
		return false;
	if (kept)
		memmove(reader->window, reader->unpacked.data, kept);
	do {
		if (kept > UINT16_MAX ||
		    ZSTD_isError(ZSTD_decompressStream(reader->zstd, &out, &reader->packed)))
			return stop(reader, "compressed records are damaged");
	} while (out.pos == kept && reader->packed.pos < reader->packed.size);
	reader->unpacked = cursor_over(reader->window, out.pos);
	if (out.pos == kept)
		reader->packed = (ZSTD_inBuffer){};
	return out.pos > kept;
}

/* A piped or unfinished file has as records what others have in their header. */
static void read_header_record(struct perf_reader *reader, const struct record *record)
{
	struct cursor cur = record->body, size;
	u64 feature;

	if (record->type == PERF_RECORD_HEADER_ATTR) {
		struct cursor attr;

		size = cursor_at(cur, offsetof(struct perf_event_attr, size), sizeof(u32));
		attr = cursor_split(&cur, cursor_u32(&size) ?: PERF_ATTR_SIZE_VER0);
		event_list_add(&reader->events, attr, cur);
	} else if (record->type == PERF_RECORD_HEADER_FEATURE) {
		feature = cursor_u64(&cur);
		if (feature < PERF_FEATURE_BITS)
			reader->features[feature] = cur;
	}
}

/* Two kinds of record are followed by data that their size does not count. */
static void take_payload(struct perf_reader *reader, struct record *record)
{
	struct cursor body = record->body;
	u64 size;

	if (record->type == PERF_RECORD_AUXTRACE)
		size = cursor_u64(&body);
	else if (record->type == PERF_RECORD_HEADER_TRACING_DATA)
		size = ALIGN((u64)cursor_u32(&body), sizeof(u64));
	else
		return;
	record->trace = cursor_split(&reader->rest, min(size, reader->rest.left));
	if (record->trace.left < size)
		stop(reader, "trace data is cut short");
}

static bool next_unparsed(struct perf_reader *reader, struct record *record)
{
	while (!take_record(&reader->unpacked, record)) {
		if (unpack(reader))
			continue;
		if (!reader->rest.left && !reader->unpacked.left)
			return false;
		if (!take_record(&reader->rest, record) || !record->type)
			return stop(reader, "a record is damaged or cut short");
		if (record->type == PERF_RECORD_COMPRESSED ||
		    record->type == PERF_RECORD_COMPRESSED2) {
			start_unpacking(reader, record);
			continue;
		}
		if (!reader->rereading)
			read_header_record(reader, record);
		take_payload(reader, record);
		break;
	}
	return true;
}

bool perf_reader_next(struct perf_reader *reader, struct record *record)
{
	return next_unparsed(reader, record) &&
	       (record_parse(record, &reader->events) || stop(reader, "a record is too short"));
}
