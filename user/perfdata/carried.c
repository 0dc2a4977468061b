// SPDX-License-Identifier: GPL-2.0
#include "perfdata/carried.h"

static u64 file_key(u64 device, u64 inode)
{
	return device * GOLDEN_RATIO_64 + inode;
}

static void read_file_id(struct carried_code *carried, const struct record *record)
{
	struct note_file_id note;
	struct map_slot *slot;

	record_read_fixed(record, &note, sizeof(note));
	slot = map_slot(&carried->file_ids,
			file_key((u64)note.minor << 32 | note.major, note.inode));
	slot->pointer = xrealloc(slot->pointer, sizeof(struct build_id));
	*(struct build_id *)slot->pointer =
		build_id_from_bytes(note.build_id.bytes, note.build_id.size);
}

struct build_id carried_file_id(const struct carried_code *carried, u64 device, u64 inode)
{
	const struct build_id *id = map_get_pointer(&carried->file_ids, file_key(device, inode));

	return id ? *id : (struct build_id){};
}

static void read_file(struct carried_code *carried, struct history *history,
		      const struct record *record)
{
	struct note_file note;
	struct cursor rest = record_read_fixed(record, &note, sizeof(note));
	struct cursor piece = cursor_split(&rest, note.size);
	struct build_id id = build_id_from_bytes(note.build_id.bytes, note.build_id.size);
	struct embedded_file *file = image_set_embed(&history->images, &id, note.file_size);

	carried->symbols = NULL;
	if (note.offset != file->bytes.count || !piece.left ||
	    !build_id_equal(&id, &file->build_id))
		return;
	vec_append(&file->bytes, piece.data, piece.left);
	carried->symbols = &file->symbols;
}

struct image *carried_new_image(struct history *history, const char *name)
{
	struct image *image = image_set_add_fixed(&history->images, name);

	image->carried = true;
	return image;
}

void carried_map(struct history *history, s32 pid, u64 time, struct carried_range range)
{
	history_add(history, (struct change){ .kind = CHANGE_MAP,
					      .time = time,
					      .pid = pid,
					      .tid = pid,
					      .start = range.address,
					      .size = range.size,
					      .image = range.image });
}

static void read_code(struct carried_code *carried, struct history *history,
		      const struct record *record)
{
	struct note_code note;
	struct cursor rest = record_read_fixed(record, &note, sizeof(note));
	struct carried_range range = { note.address, note.size,
				       carried_new_image(history, cursor_string(&rest)) };

	vec_push(&carried->ranges, range);
	carried->symbols = &range.image->symbols;
	carried_map(history, note.pid, note.time, range);
}

static struct cursor read_data(const struct record *record)
{
	struct note_data note;
	struct cursor rest = record_read_fixed(record, &note, sizeof(note));

	return cursor_split(&rest, note.size);
}

static void read_code_bytes(struct carried_code *carried, struct cursor data)
{
	if (carried->ranges.count && data.left)
		vec_append(&vec_last(&carried->ranges)->image->bytes, data.data, data.left);
}

static void read_symbols(struct carried_code *carried, struct cursor data)
{
	while (carried->symbols && data.left) {
		struct symbol symbol = { .start = cursor_u64(&data) };

		symbol.end = cursor_u64(&data);
		symbol.name = cursor_string(&data);
		if (!*symbol.name)
			symbol.name = NULL;
		symbol_table_add(carried->symbols, symbol);
	}
}

void carried_read_note(struct carried_code *carried, struct history *history, enum note_kind kind,
		       const struct record *record)
{
	switch (kind) {
	case NOTE_FILE_ID:
		read_file_id(carried, record);
		break;
	case NOTE_FILE:
		read_file(carried, history, record);
		break;
	case NOTE_CODE:
		read_code(carried, history, record);
		break;
	case NOTE_CODE_BYTES:
		read_code_bytes(carried, read_data(record));
		break;
	case NOTE_SYMBOLS:
		read_symbols(carried, read_data(record));
		break;
	default:
		break;
	}
}

static int compare_ranges(const void *left, const void *right)
{
	const struct carried_range *a = left, *b = right;

	return cmp_int(a->address, b->address);
}

void carried_finish(struct carried_code *carried, struct history *history)
{
	map_for_each(slot, &history->images.embedded)
		symbol_table_finish(&((struct embedded_file *)slot->pointer)->symbols);
	vec_for_each(range, &carried->ranges) {
		struct image *image = range->image;
		struct cursor bytes =
			cursor_over(image->bytes.items, min(image->bytes.count, range->size));

		symbol_table_finish(&image->symbols);
		if (bytes.left)
			vec_push(&image->segments,
				 (struct image_segment){ range->address, 0, bytes });
		else
			image->problem = xasprintf(
				"code of %s was gone before it could be recorded; have the runtime write a jitdump",
				image->name);
	}
	vec_sort(&carried->ranges, compare_ranges);
	carried_apply_pokes(carried, history);
}

void carried_free(struct carried_code *carried)
{
	map_for_each(slot, &carried->file_ids)
		free(slot->pointer);
	map_free(&carried->file_ids);
	vec_free(&carried->ranges);
	vec_free(&carried->pokes);
}
