/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the side-band records say about threads and address spaces over time. It is built in full
 * before any trace is decoded, and then only read, by any number of threads.
 */
#ifndef AUXTAP_PROCESS_HISTORY_H
#define AUXTAP_PROCESS_HISTORY_H

#include "process/space.h"

#define KERNEL_PID (-1)

/* A thread, for as long as its IDs, name and address space stay the same. */
struct task {
	u64 since;
	u64 serial; /* of the thread; unlike a tid, it is never reused */
	s32 pid;
	s32 tid;
	const char *comm;
	const struct address_space *space;
};

/* A thread's turn on a CPU. */
struct turn {
	u64 since;
	u64 vacated; /* when the thread before it left, if that is known; else @since */
	s32 tid;
};

enum change_kind {
	CHANGE_FORK,
	CHANGE_COMM,
	CHANGE_EXEC,
	CHANGE_EXIT,
	CHANGE_MAP,
	CHANGE_SWITCH_IN,
	CHANGE_SWITCH_OUT,
};

/* What one side-band record says. */
struct change {
	u64 time;
	u64 order; /* set by history_add(), to keep changes of equal time in order */
	enum change_kind kind;
	s32 pid;
	s32 tid;
	s32 cpu;
	s32 parent_pid; /* fork */
	s32 parent_tid;
	bool inherits;	  /* fork: false if made up for a process that was running already */
	const char *name; /* the comm, or the mapped path */
	u64 start;	  /* map */
	u64 size;
	u64 offset;
	struct build_id build_id;
	struct image *image; /* if the caller has made it */
};

/* A zeroed history is empty. */
struct history {
	struct image_set images;
	struct address_space kernel;
	struct intern_set names;
	VEC(struct change) changes;
	struct map mentioned; /* tid -> pid, with bit 32 set */
	VEC(struct address_space *) spaces;
	struct map threads;   /* by tid */
	struct map processes; /* by pid */
	struct map cpus;
	u64 last_serial;
};

/* Changes may come in any order. The name is copied. */
void history_add(struct history *history, struct change change);

/* Makes sure that a thread is known, even if no change is about it. */
void history_mention(struct history *history, s32 pid, s32 tid);

/* Plays the changes in order of time. Call it once, before any query. */
void history_finish(struct history *history);
void history_free(struct history *history);

/* Thread @tid at @time, or NULL if no record names it. Narrows @valid to when that holds. */
const struct task *history_task(const struct history *history, s32 tid, u64 time,
				struct period *valid);

/* Thread @tid just after an exec, if that is the next thing that it does after @time. */
const struct task *history_next_exec(const struct history *history, s32 tid, u64 time);

/* The turn on a CPU at @time, or NULL before the first, and the one after it, or NULL. */
const struct turn *history_turn(const struct history *history, s32 cpu_number, u64 time,
				const struct turn **next);

/* As address_space_find(), in the kernel and in the space of @task, which may be NULL. */
const struct mapping *history_mapping(const struct history *history, const struct task *task,
				      u64 address, u64 time, struct period *valid);

#endif
