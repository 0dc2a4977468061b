/* SPDX-License-Identifier: GPL-2.0 */
/* Events as the user names them, in perf's syntax, and the kernel's verdict on them. */
#ifndef AUXTAP_CAPTURE_EVENT_H
#define AUXTAP_CAPTURE_EVENT_H

#include "capture/trace_unit.h"

struct event {
	char name[128];
	struct perf_event_attr attr;   /* its sample_period is 0 unless a term has set it */
	const struct trace_unit *unit; /* NULL for one that is sampled */
	struct pmu pmu;		       /* if it was named by its PMU */
	struct trace_rings rings;
	bool on_some_cpus; /* those of one core type, or that reach its sink; they are in @cpus */
	struct cpu_mask cpus;
};

typedef VEC(struct event) event_vec;

/* Adds the events of a list such as "intel_pt/cyc/u,cycles:k". @devices is PMU_DEVICES. */
int event_parse_list(event_vec *events, const char *devices, const char *list, struct error *err);

/* Adds user-mode trace if there is a unit for it; otherwise samples of cycles, or of cpu-clock. */
void event_add_default(event_vec *events, const char *devices);

/* The trace unit that this machine has, with its PMU, or NULL. */
const struct trace_unit *event_find_trace_unit(const char *devices, struct pmu *pmu);

/* A disabled event that counts nothing, and that anyone with access to its target may open. */
struct perf_event_attr event_dummy_attr(void);

/* Returns a descriptor or -errno. */
int event_open(const struct perf_event_attr *attr, pid_t pid, int cpu);

/* Turns a failure of event_open() into a message about @what, and returns it. */
int event_explain(int ret, const char *what, struct error *err);

#endif
