/* SPDX-License-Identifier: GPL-2.0 */
/* The keys that a histogram can be split by. */
#ifndef AUXTAP_ANALYSIS_KEYS_H
#define AUXTAP_ANALYSIS_KEYS_H

#include "base/error.h"
#include "process/history.h"

/* Where something was counted. Any pointer may be NULL, for "unknown". */
struct place {
	const struct task *task;
	s32 cpu;
	struct image *image;
	const struct symbol *symbol;
	u64 address; /* in the image; exact only if a key needs it */
	const struct profile_part *part;
};

struct key {
	const char *name;
	const char *heading;

	/* Places that differ for this key must give different values. */
	u64 (*value)(const struct place *place);

	/*
	 * NULL if the value is itself what to show, as a signed number. Rows whose names are the
	 * same even when @verbose become one. The caller frees the name.
	 */
	char *(*label)(const struct place *place, bool verbose);

	bool needs_address;
};

#define KEY_NAMES "comm, pid, tid, cpu, dso, sym, srcline, address and input"
#define MAX_KEYS  9

/* NULL if there is none. */
const struct key *key_find(const char *name);

struct key_list {
	const struct key *keys[MAX_KEYS];
	size_t count;
};

/* Parses "comm,dso,sym". */
int key_list_parse(struct key_list *list, const char *text, struct error *err);

#endif
