// SPDX-License-Identifier: GPL-2.0
/* Reads the notes that "auxtap record" puts among perf's records. */
#include "perfdata/recording.h"

static void read_untraced(struct recording *recording, const struct record *record)
{
	struct note_untraced note;
	struct cursor rest = record_read_fixed(record, &note, sizeof(note));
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

	record_read_fixed(record, &note, sizeof(note));
	recording->stalls++;
	recording->stalled_ns += note.end - note.start;
}

static void read_pause(struct recording *recording, const struct record *record)
{
	struct note_pause note;

	record_read_fixed(record, &note, sizeof(note));
	recording->paused_ns += note.end - note.start;
}

int recording_read_note(struct recording *recording, const struct record *record, struct error *err)
{
	struct note_header note;

	record_read_fixed(record, &note, sizeof(note));
	if (note.magic != NOTE_MAGIC)
		return 0;
	if (note.version > NOTE_VERSION)
		return error_set(
			err, ENOTSUP,
			"a newer auxtap wrote this file (format %u, and this one reads up to %u); upgrade auxtap",
			note.version, NOTE_VERSION);
	if (note.kind == NOTE_UNTRACED)
		read_untraced(recording, record);
	else if (note.kind == NOTE_STALL)
		read_stall(recording, record);
	else if (note.kind == NOTE_PAUSE)
		read_pause(recording, record);
	else
		carried_read_note(&recording->carried, &recording->history, note.kind, record);
	return 0;
}
