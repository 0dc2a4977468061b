/* SPDX-License-Identifier: GPL-2.0 */
/* The flat profile of a recording: instructions, branches, calls and samples by place. */
#ifndef AUXTAP_ANALYSIS_PROFILE_H
#define AUXTAP_ANALYSIS_PROFILE_H

#include "analysis/histogram.h"
#include "decode/workers.h"
#include "perfdata/recording.h"

struct profile_options {
	struct key_list keys;
	size_t threads;
	struct progress progress;
};

struct profile {
	struct histogram histogram;
	struct flow_stats stats;
	bool has_call_chains;
};

/* The profile points into @recording. */
void profile_build(struct profile *profile, struct recording *recording,
		   const struct profile_options *options);
void profile_free(struct profile *profile);

/* The part of profile_build() that is not about trace. */
void profile_count_samples(struct profile *profile, struct recording *recording);

#endif
