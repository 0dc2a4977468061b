/* SPDX-License-Identifier: GPL-2.0 */
/* Small facts about this machine and this process, from /proc and /sys. */
#ifndef AUXTAP_CAPTURE_SYSTEM_H
#define AUXTAP_CAPTURE_SYSTEM_H

#include <sys/types.h>

#include "base/error.h"
#include "base/vec.h"

#define CPU_MASK_BITS 8192

struct cpu_mask {
	u32 words[CPU_MASK_BITS / 32];
};

typedef VEC(pid_t) pid_vec;

/* A file's first line without its newline, or NULL with errno set. The caller frees it. */
__printf(1, 2) char *system_read_line(const char *path_format, ...);

/* The number in /proc/sys/@name, or @fallback. */
s64 system_sysctl(const char *name, s64 fallback);

/* Adds the numbers that name entries of a directory, such as /proc/PID/task. */
__printf(2, 3) void system_list_ids(pid_vec *ids, const char *path_format, ...);

/* Whether the kernel's capable() would say yes: it is effective, in the first user namespace. */
bool system_capable(int capability);

/* Raises the soft RLIMIT_MEMLOCK to the hard one. */
void system_raise_lock_limit(void);

/* The bytes of perf rings that this process may lock, or UINT64_MAX for any amount. */
u64 system_lockable_bytes(void);

/* Parses a list such as "0,2-5". */
bool cpu_mask_parse(struct cpu_mask *mask, const char *list);

/* Reads the list that /sys/devices/system/cpu/@name holds. */
struct cpu_mask cpu_mask_read(const char *name);

void cpu_mask_set(struct cpu_mask *mask, u32 cpu);
void cpu_mask_and(struct cpu_mask *mask, const struct cpu_mask *other);
u32 cpu_mask_count(const struct cpu_mask *mask);

/* The highest CPU in @mask, or -1. */
int cpu_mask_last(const struct cpu_mask *mask);

#endif
