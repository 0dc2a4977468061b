/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Address filters, in perf's syntax: a comma-separated list of
 *
 *	[filter|tracestop] START [/ SIZE] [@ FILE]
 *
 * START is a function, a number, or * for all of FILE. SIZE is a number, or the last function.
 */
#ifndef AUXTAP_CAPTURE_FILTER_H
#define AUXTAP_CAPTURE_FILTER_H

#include "capture/event.h"
#include "capture/module.h"
#include "capture/options.h"

struct filter {
	module_filter_vec ranges;
	char *for_reader; /* in the syntax of perf.data */
};

/* @filter starts zeroed, and must be freed even after a failure. */
int filter_resolve(struct filter *filter, const char *text, const struct target *target,
		   const struct event *trace, struct error *err);
void filter_free(struct filter *filter);

#endif
