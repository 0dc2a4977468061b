// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <stddef.h> /* hashtab.h forgets it */
#include <libiberty/hashtab.h>
#include <link.h>
#include <sys/auxv.h>

#include "capture/code.h"
#include "perfdata/write_record.h"

static void send_build_id(struct code *code, const char *name, const struct build_id *id)
{
	struct perf_record_build_id record = {
		.header = { PERF_RECORD_HEADER_BUILD_ID,
			    PERF_RECORD_MISC_USER | PERF_RECORD_MISC_BUILD_ID_SIZE },
		.pid = -1,
		.size = id->size,
	};
	u64 key = (u64)htab_hash_string(name) << 32 | iterative_hash(id->bytes, id->size, 0);

	if (!id->size || map_get(&code->files_seen, key))
		return;
	map_slot(&code->files_seen, key)->value = 1;
	memcpy(record.build_id, id->bytes, sizeof(id->bytes));
	record_send_parts(code->sink, &record, sizeof(record), name, NULL);
}

static void send_file(struct code *code, const struct build_id *id, const u8 *data, size_t size)
{
	for (size_t offset = 0; offset < size; offset += RECORD_PAYLOAD_MAX) {
		struct note_file note = {
			.note = note_header(NOTE_FILE),
			.file_size = size,
			.offset = offset,
			.size = min(size - offset, RECORD_PAYLOAD_MAX),
			.build_id = *id,
		};
		byte_vec bytes = {};

		bytes_put(&bytes, &note, sizeof(note));
		bytes_put(&bytes, data + offset, note.size);
		record_send(code->sink, &bytes);
	}
}

/* Every process of our word size has the same one, and its section headers come last. */
static void send_vdso(struct code *code)
{
	const ElfW(Ehdr) *vdso = (const void *)getauxval(AT_SYSINFO_EHDR);
	struct build_id id;
	size_t size;

	if (!vdso)
		return;
	size = vdso->e_shoff + (size_t)vdso->e_shnum * vdso->e_shentsize;
	id = build_id_of_memory(vdso, size);
	send_build_id(code, "[vdso]", &id);
	send_file(code, &id, (const u8 *)vdso, size);
}

void code_begin(struct code *code, struct sink *sink, const struct capture_options *options,
		const struct plan *plan, u64 side_band_id)
{
	*code = (struct code){ .sink = sink };
	send_vdso(code);
}

void code_see(struct code *code, const struct perf_event_header *record)
{
	const struct record_mmap2 *mapping = (const struct record_mmap2 *)record;

	if (record->type == PERF_RECORD_MMAP2 && record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		struct build_id id = build_id_from_bytes(mapping->build_id, mapping->build_id_size);

		send_build_id(code, mapping->filename, &id);
	}
}

void code_end(struct code *code)
{
}

void code_free(struct code *code)
{
	map_free(&code->files_seen);
}
