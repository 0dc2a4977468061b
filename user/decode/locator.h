/* SPDX-License-Identifier: GPL-2.0 */
/* Follows one stream through the history: which thread it is tracing, and what that has mapped. */
#ifndef AUXTAP_DECODE_LOCATOR_H
#define AUXTAP_DECODE_LOCATOR_H

#include "process/history.h"

/* A span of an address space's life during which no address that was looked up has changed. */
struct view {
	u32 tag; /* never reused, so that it can mark cached look-ups */
	struct period valid;
};

struct locator {
	const struct history *history;
	struct period window; /* that is to be counted */
	s32 tid;	      /* -1 if the history is to say who runs on @cpu */
	s32 cpu;	      /* -1 if unknown */

	u64 now;      /* the trace being decoded is no older than this */
	u64 latest;   /* nor newer than this, if it has no timestamps; else 0 */
	u64 deadline; /* until then, nothing below changes */

	const struct task *task; /* NULL if unknown */
	bool in_window;
	const struct turn *next_turn;
	struct view *view;

	struct map views; /* by space */
	u32 last_tag;
};

void locator_init(struct locator *locator, const struct history *history, struct period window);
void locator_free(struct locator *locator);

/* Moves to @now, which may be earlier if the stream has changed. */
void locator_seek(struct locator *locator, u64 now);

/* What is known when tracing comes back on. */
struct reentry {
	u64 address;
	u64 latest;	    /* the next timestamp would have come by then */
	bool resumes;	    /* at the very place where it stopped */
	bool after_syscall; /* it stopped by a system call, and does not resume */
};

/*
 * The time at which tracing must really have come back on, or 0 if nothing is learnt. The last
 * timestamp can predate a context switch or an exec that happened while tracing was off.
 */
u64 locator_reentry_time(const struct locator *locator, const struct reentry *reentry);

/* Returns false if different code was at @address at times that the trace cannot tell apart. */
bool locator_resolve(struct locator *locator, u64 address, struct code_address *place);

#endif
