// SPDX-License-Identifier: GPL-2.0
#include "perfdata/write_code.h"

/* Mangled names have no limit, but a record has. */
#define MAX_NAME_LENGTH 32000

void write_build_id(struct sink *sink, const char *path, const struct build_id *id, u16 mode)
{
	struct perf_record_build_id record = {
		.header = { PERF_RECORD_HEADER_BUILD_ID, mode | PERF_RECORD_MISC_BUILD_ID_SIZE },
		.pid = -1,
		.size = id->size,
	};

	memcpy(record.build_id, id->bytes, sizeof(id->bytes));
	if (id->size)
		record_send_parts(sink, &record, sizeof(record), path, NULL);
}

static struct cursor next_piece(struct cursor *bytes)
{
	return cursor_split(bytes, min(bytes->left, RECORD_PAYLOAD_MAX));
}

static void send_with(struct sink *sink, const void *note, size_t size, struct cursor data)
{
	byte_vec record = {};

	bytes_put(&record, note, size);
	bytes_put(&record, data.data, data.left);
	record_send(sink, &record);
}

void write_file(struct sink *sink, const struct build_id *id, struct cursor bytes)
{
	struct note_file note = { note_header(NOTE_FILE), .file_size = bytes.left,
				  .build_id = *id };

	for (; bytes.left; note.offset += note.size) {
		struct cursor piece = next_piece(&bytes);

		note.size = piece.left;
		send_with(sink, &note, sizeof(note), piece);
	}
}

static void send_data(struct sink *sink, enum note_kind kind, struct cursor data)
{
	struct note_data note = { note_header(kind), data.left };

	send_with(sink, &note, sizeof(note), data);
}

void write_code(struct sink *sink, struct note_code *note, const char *name, struct cursor bytes)
{
	note->note = note_header(NOTE_CODE);
	record_send_parts(sink, note, sizeof(*note), name, NULL);
	while (bytes.left)
		send_data(sink, NOTE_CODE_BYTES, next_piece(&bytes));
}

void write_symbols(struct sink *sink, const struct symbol *symbols, size_t count)
{
	byte_vec data = {};

	for (size_t i = 0; i < count; i++) {
		const char *name = symbols[i].name ?: "";

		bytes_put_u64(&data, symbols[i].start);
		bytes_put_u64(&data, symbols[i].end);
		bytes_put(&data, name, strnlen(name, MAX_NAME_LENGTH));
		bytes_put(&data, "", 1);
		if (i + 1 == count ||
		    data.count > RECORD_PAYLOAD_MAX - 2 * sizeof(u64) - MAX_NAME_LENGTH - 1) {
			send_data(sink, NOTE_SYMBOLS, cursor_over(data.items, data.count));
			data.count = 0;
		}
	}
	vec_free(&data);
}
