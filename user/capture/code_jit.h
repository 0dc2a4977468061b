/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Copies what JIT compilers say about their code, in a jitdump or a perf map, into the recording.
 */
#ifndef AUXTAP_CAPTURE_CODE_JIT_H
#define AUXTAP_CAPTURE_CODE_JIT_H

#include <sys/inotify.h>

#include "base/map.h"
#include "perfdata/write_code.h"

#define JIT_OBJECT_NAME "[jit]"

/* The most that is read at once, and so the largest function. */
#define JIT_READ_LIMIT (64ULL << 20)

/* A file that is read as it grows. */
struct growing_file {
	int fd;	    /* or -1 */
	u64 offset; /* of what has not been understood yet */
};

struct jit_process {
	u32 pid;
	int exit_fd; /* a pidfd */
	u64 since;   /* no code of its address space is older */

	struct growing_file dump;
	bool counts_tsc;  /* the dump's times are not CLOCK_MONOTONIC */
	struct map loads; /* the index of a function -> its offset in the dump */

	struct growing_file map;
	char *map_name;
	int tmp_fd; /* its /tmp */
	int memory_fd;
	uid_t owner;
};

struct code_jit {
	struct sink *sink;
	bool needs_bytes; /* samples need only names */
	struct map processes;
	bool is_watching;
	int changes_fd;
};

/* A descriptor that is readable when code_jit_sweep() is urgent, or -1. */
static inline int code_jit_fd(const struct code_jit *jit)
{
	return jit->is_watching ? jit->changes_fd : -1;
}

void code_jit_see(struct code_jit *jit, const struct record_mmap2 *mapping);
void code_jit_see_fork(struct code_jit *jit, const struct record_fork *fork);
void code_jit_sweep(struct code_jit *jit);

/* Takes what is left to take from a process whose address space has ended. */
void code_jit_forget(struct code_jit *jit, u32 pid);
void code_jit_free(struct code_jit *jit);

/* For the readers of the two formats. */
void jit_read_dump(struct code_jit *jit, struct jit_process *process);
void jit_read_map(struct code_jit *jit, struct jit_process *process);

void jit_watch_file(struct code_jit *jit, int fd, u32 events);

/* The bytes from @file->offset on, up to the limit. The caller frees the vector. */
byte_vec jit_read_new(const struct growing_file *file);

void jit_send_function(struct code_jit *jit, const struct jit_process *process, u64 time,
		       struct symbol function, struct cursor bytes);

#endif
