// SPDX-License-Identifier: GPL-2.0
/* Reads the notes that "auxtap record" puts among perf's records. */
#include "perfdata/recording.h"

/* Copies the fixed part of a note into @note, and returns what follows it. */
static struct cursor read_fixed(const struct record *record, void *note, size_t size)
{
	struct cursor body = record->body;

	cursor_copy(&body, (u8 *)note + sizeof(struct perf_event_header),
		    size - sizeof(struct perf_event_header));
	return body;
}

static void read_file(struct recording *recording, const struct record *record)
{
	struct note_file note;
	struct cursor rest = read_fixed(record, &note, sizeof(note));
	struct build_id id = build_id_from_bytes(note.build_id.bytes, note.build_id.size);

	image_set_embed(&recording->history.images, &id, note.file_size, note.offset,
			cursor_split(&rest, note.size));
}

static void read_untraced(struct recording *recording, const struct record *record)
{
	struct note_untraced note;
	struct cursor rest = read_fixed(record, &note, sizeof(note));
	const char *reason = intern(&recording->history.names, cursor_string(&rest));

	vec_for_each(known, &recording->untraced) {
		if (known->reason == reason) {
			known->threads += note.threads;
			return;
		}
	}
	vec_push(&recording->untraced, (struct untraced){ reason, note.threads });
}

static void read_stall(struct recording *recording, const struct record *record)
{
	struct note_stall note;

	read_fixed(record, &note, sizeof(note));
	recording->stalls++;
	recording->stalled_ns += note.end - note.start;
}

int recording_read_note(struct recording *recording, const struct record *record, struct error *err)
{
	struct note_header note;

	read_fixed(record, &note, sizeof(note));
	if (note.magic != NOTE_MAGIC)
		return 0;
	if (note.version > NOTE_VERSION)
		return error_set(
			err, ENOTSUP,
			"a newer auxtap wrote this file (format %u, and this one reads up to %u); upgrade auxtap",
			note.version, NOTE_VERSION);
	if (note.kind == NOTE_FILE)
		read_file(recording, record);
	else if (note.kind == NOTE_UNTRACED)
		read_untraced(recording, record);
	else if (note.kind == NOTE_STALL)
		read_stall(recording, record);
	return 0;
}
