/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the code that a recording carries: files, kernel text and its patches, and JIT code. */
#ifndef AUXTAP_PERFDATA_CARRIED_H
#define AUXTAP_PERFDATA_CARRIED_H

#include "perfdata/record.h"
#include "process/history.h"

/* The kernel has rewritten an instruction of its own. */
struct poke {
	u64 address;
	u64 time;
	struct image *before; /* either may be NULL, where code comes or goes */
	struct image *after;
};

struct carried_range {
	u64 address;
	u64 size;
	struct image *image;
};

/* A zeroed one is empty. */
struct carried_code {
	struct map file_ids; /* a hash of device and inode -> struct build_id */
	VEC(struct carried_range) ranges;
	VEC(struct poke) pokes;
	struct symbol_table *symbols; /* of the last file or range */
};

void carried_read_note(struct carried_code *carried, struct history *history, enum note_kind kind,
		       const struct record *record);
void carried_read_poke(struct carried_code *carried, struct history *history,
		       const struct record *record);

/* @device has the major number in its low half. The result is empty for an unknown file. */
struct build_id carried_file_id(const struct carried_code *carried, u64 device, u64 inode);

/* Completes the images. Call it just before history_finish(). */
void carried_finish(struct carried_code *carried, struct history *history);
void carried_free(struct carried_code *carried);

/* For carried_finish(), with @carried->ranges in order of address. */
void carried_apply_pokes(struct carried_code *carried, struct history *history);

struct image *carried_new_image(struct history *history, const char *name);
void carried_map(struct history *history, s32 pid, u64 time, struct carried_range range);

#endif
