/* SPDX-License-Identifier: GPL-2.0 */
/* A PMU as sysfs describes it: its type, its capabilities, and the terms of its events. */
#ifndef AUXTAP_CAPTURE_PMU_H
#define AUXTAP_CAPTURE_PMU_H

#include <linux/perf_event.h>

#include "capture/system.h"

#define PMU_DEVICES "/sys/bus/event_source/devices"

struct pmu {
	const char *devices; /* normally PMU_DEVICES */
	char name[64];
	u32 type;
};

bool pmu_find(struct pmu *pmu, const char *devices, const char *name);

/* The first line of one of its files, or NULL. The caller frees it. */
char *pmu_read(const struct pmu *pmu, const char *directory, const char *file);

/* The names in one of its directories, with commas between. The caller frees them. */
char *pmu_list(const struct pmu *pmu, const char *directory);

/* The hexadecimal number in caps/@name, or 0. */
u64 pmu_capability(const struct pmu *pmu, const char *name);

/* The bits that @term occupies in its config word, or 0 if there is no such term. */
u64 pmu_term_bits(const struct pmu *pmu, const char *term);

/* Returns -ENOENT, with the terms that exist, or -ERANGE. */
int pmu_set_term(const struct pmu *pmu, struct perf_event_attr *attr, const char *term, u64 value,
		 struct error *err);

#endif
