// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "perfdata/write.h"
#include "perfdata/write_record.h"

/* Records gather up to this size. Larger pieces of trace go from their ring to the file. */
#define BUFFER_SIZE (64 * 1024)

struct writer {
	struct sink sink;
	char *path;
	int fd;
	int error;  /* of the first write that failed; nothing is added after it */
	u64 stored; /* bytes in the file, up to the end of its last whole record */
	byte_vec buffer;
	struct perf_file_header header;
	byte_vec features[PERF_FEATURE_BITS];
};

static struct writer *writer_of(struct sink *sink)
{
	return container_of(sink, struct writer, sink);
}

/* Returns 0 or an errno. Uses up @parts. */
static int write_at(int fd, u64 offset, struct iovec *parts, int count)
{
	while (count) {
		ssize_t written = pwritev(fd, parts, count, offset);

		if (written < 0 && errno == EINTR)
			continue;
		if (written < 0)
			return errno;
		offset += written;
		for (; count && (size_t)written >= parts->iov_len; parts++, count--)
			written -= parts->iov_len;
		if (count) {
			parts->iov_base = (u8 *)parts->iov_base + written;
			parts->iov_len -= written;
		}
	}
	return 0;
}

/* Adds all of @parts to the file, or nothing. */
static void append(struct writer *writer, struct iovec *parts, int count)
{
	u64 size = 0;

	for (int i = 0; i < count; i++)
		size += parts[i].iov_len;
	if (writer->error || !size)
		return;
	writer->error = write_at(writer->fd, writer->stored, parts, count);
	if (!writer->error)
		writer->stored += size;
	else if (ftruncate(writer->fd, writer->stored))
		return; /* The header does not cover the piece that stays. */
}

static void append_buffer(struct writer *writer)
{
	append(writer, &(struct iovec){ writer->buffer.items, writer->buffer.count }, 1);
	writer->buffer.count = 0;
}

/* In place, so it works on a full disk. */
static void update_header(struct writer *writer)
{
	struct iovec part = { &writer->header, sizeof(writer->header) };
	int error = write_at(writer->fd, 0, &part, 1);

	writer->error = writer->error ?: error;
}

static void begin(struct sink *sink, const struct sink_event *events, size_t count)
{
	struct writer *writer = writer_of(sink);
	struct perf_file_header *header = &writer->header;
	byte_vec *descriptions = &writer->features[PERF_FEATURE_EVENT_DESC];

	*header = (struct perf_file_header){
		.magic = PERF_FILE_MAGIC,
		.size = sizeof(*header),
		.attr_size = sizeof(events->attr) + sizeof(struct perf_file_section),
		.attrs.offset = sizeof(*header) + count * sizeof(events->id),
	};
	header->attrs.size = count * header->attr_size;
	header->data.offset = header->attrs.offset + header->attrs.size;

	bytes_put(&writer->buffer, header, sizeof(*header));
	for (size_t i = 0; i < count; i++)
		bytes_put_u64(&writer->buffer, events[i].id);
	bytes_put_u32(descriptions, count);
	bytes_put_u32(descriptions, sizeof(events->attr));

	for (size_t i = 0; i < count; i++) {
		struct perf_file_section ids = { sizeof(*header) + i * sizeof(u64), sizeof(u64) };

		bytes_put(&writer->buffer, &events[i].attr, sizeof(events->attr));
		bytes_put(&writer->buffer, &ids, sizeof(ids));

		bytes_put(descriptions, &events[i].attr, sizeof(events->attr));
		bytes_put_u32(descriptions, 1);
		bytes_put_counted(descriptions, events[i].name);
		bytes_put_u64(descriptions, events[i].id);
	}
	append_buffer(writer);
}

/* Features travel as records, which outlive a killed writer. perf also wants them at the end. */
static void collect_feature(struct writer *writer, const struct perf_event_header *record)
{
	const u64 *feature = (const u64 *)(record + 1);

	if (record->type == PERF_RECORD_HEADER_BUILD_ID)
		bytes_put(&writer->features[PERF_FEATURE_BUILD_ID], record, record->size);
	else if (record->type == PERF_RECORD_HEADER_FEATURE && *feature < PERF_FEATURE_BITS)
		bytes_put(&writer->features[*feature], feature + 1,
			  record->size - sizeof(*record) - sizeof(*feature));
}

static void add_record(struct sink *sink, const struct perf_event_header *record)
{
	struct writer *writer = writer_of(sink);

	collect_feature(writer, record);
	bytes_put(&writer->buffer, record, record->size);
	if (writer->buffer.count >= BUFFER_SIZE)
		append_buffer(writer);
}

/* The index is a count, then the place of each AUXTRACE record. */
static void add_to_index(struct writer *writer, u64 offset)
{
	byte_vec *index = &writer->features[PERF_FEATURE_AUXTRACE];

	if (!index->count)
		bytes_put_u64(index, 0);
	bytes_put_u64(index, offset);
	bytes_put_u64(index, sizeof(struct perf_record_auxtrace));
	++*(u64 *)index->items;
}

static void add_trace(struct sink *sink, const struct perf_record_auxtrace *record,
		      const struct iovec parts[2])
{
	struct writer *writer = writer_of(sink);
	struct perf_record_auxtrace padded = *record;
	u64 zeroes = 0;
	struct iovec all[] = {
		{ &padded, sizeof(padded) },
		parts[0],
		parts[1],
		{ &zeroes, -record->size % sizeof(zeroes) },
	};

	padded.size = ALIGN(record->size, sizeof(zeroes));
	add_to_index(writer, writer->stored + writer->buffer.count);
	if (writer->buffer.count + padded.size >= BUFFER_SIZE) {
		append_buffer(writer);
		append(writer, all, ARRAY_SIZE(all));
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		bytes_put(&writer->buffer, all[i].iov_base, all[i].iov_len);
}

static int report(const struct writer *writer, struct error *err)
{
	if (!writer->error)
		return 0;
	return error_set(err, writer->error,
			 "cannot write %s: %s; it holds the first %" PRIu64
			 " bytes of the recording: make room, or use -o to write elsewhere",
			 writer->path, strerror(writer->error), writer->stored);
}

static int flush(struct sink *sink, struct error *err)
{
	struct writer *writer = writer_of(sink);
	struct perf_file_section *data = &writer->header.data;

	append_buffer(writer);
	if (writer->stored > data->offset + data->size) {
		data->size = writer->stored - data->offset;
		update_header(writer);
	}
	return report(writer, err);
}

static void add_features(struct writer *writer)
{
	u64 present[ARRAY_SIZE(writer->header.features)] = {};
	u64 offset = writer->stored;

	for (size_t bit = 0; bit < PERF_FEATURE_BITS; bit++)
		if (writer->features[bit].count)
			offset += sizeof(struct perf_file_section);

	for (size_t bit = 0; bit < PERF_FEATURE_BITS; bit++) {
		struct perf_file_section section = { offset, writer->features[bit].count };

		if (!section.size)
			continue;
		bytes_put(&writer->buffer, &section, sizeof(section));
		present[bit / 64] |= BIT(bit % 64);
		offset += section.size;
	}
	for (size_t bit = 0; bit < PERF_FEATURE_BITS; bit++)
		bytes_put(&writer->buffer, writer->features[bit].items,
			  writer->features[bit].count);

	append_buffer(writer);
	if (writer->error)
		return;
	memcpy(writer->header.features, present, sizeof(present));
	update_header(writer);
}

static int create_file(const char *path, struct error *err)
{
	__autofree char *old = xasprintf("%s.old", path);
	int flags = O_CREAT | O_EXCL;
	struct stat status;
	int fd;

	if (lstat(path, &status)) {
		/* Nothing to keep. If it cannot be made either, open() tells why. */
	} else if (S_ISCHR(status.st_mode)) {
		flags = 0;
	} else if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode)) {
		return error_set(err, EINVAL, "%s is not a regular file; name another with -o",
				 path);
	} else if (rename(path, old)) {
		return error_set(err, errno, "cannot keep %s as %s: %m; name another file with -o",
				 path, old);
	}

	fd = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC | flags, 0600);
	if (fd < 0)
		return error_set(err, errno, "cannot create %s: %m; name another file with -o",
				 path);
	return fd;
}

int writer_open(struct writer **out, const char *path, struct error *err)
{
	int fd = create_file(path, err);
	struct writer *writer;

	if (fd < 0)
		return fd;
	writer = xcalloc(1, sizeof(*writer));
	writer->sink = (struct sink){ begin, add_record, add_trace, flush };
	writer->path = xstrdup(path);
	writer->fd = fd;
	*out = writer;
	return 0;
}

struct sink *writer_sink(struct writer *writer)
{
	return &writer->sink;
}

int writer_close(struct writer *writer, u64 *size, struct error *err)
{
	int ret;

	if (!flush(&writer->sink, err) && writer->stored)
		add_features(writer);
	if (close(writer->fd) && !writer->error)
		writer->error = errno;
	ret = report(writer, err);
	*size = writer->stored;

	for (size_t bit = 0; bit < PERF_FEATURE_BITS; bit++)
		vec_free(&writer->features[bit]);
	vec_free(&writer->buffer);
	free(writer->path);
	free(writer);
	return ret;
}
