/* SPDX-License-Identifier: GPL-2.0 */
/* What to capture, and how. A zeroed field means the default. */
#ifndef AUXTAP_CAPTURE_OPTIONS_H
#define AUXTAP_CAPTURE_OPTIONS_H

#include "capture/system.h"

enum target_kind {
	TARGET_COMMAND,
	TARGET_PROCESSES,
	TARGET_THREADS,
	TARGET_CGROUP,
	TARGET_SYSTEM,
};

struct target {
	enum target_kind kind;
	pid_vec ids;	     /* of the processes or threads; of the command, once it is forked */
	const char *cgroup;  /* below the root of the hierarchy, or a full path */
	const char *program; /* the command's file, once it is found */
	bool on_some_cpus;
	struct cpu_mask cpus;
};

enum choice {
	CHOICE_AUTO,
	CHOICE_NO,
	CHOICE_YES,
};

#define DELAY_UNTIL_RESUMED (-1)

struct capture_options {
	struct target target;
	VEC(const char *) events; /* lists in perf's syntax */
	enum choice per_cpu;
	enum choice lossless;
	enum choice inherit;
	u64 data_bytes; /* of each ring */
	u64 aux_bytes;
	u32 hold_timeout_ms;
	u64 sample_frequency; /* hertz */
	u64 sample_period;
	bool call_chains;
	const char *filter; /* in perf's syntax */
	s64 delay_ms;
	bool snapshots;
	bool self_contained;
	const char *trigger;	   /* a symbol */
	char *const *command_line; /* the recorder's own, to keep with the recording; or NULL */
};

#endif
