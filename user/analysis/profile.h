/* SPDX-License-Identifier: GPL-2.0 */
/* The flat profile of some recordings: instructions, branches, calls and samples by place. */
#ifndef AUXTAP_ANALYSIS_PROFILE_H
#define AUXTAP_ANALYSIS_PROFILE_H

#include "analysis/histogram.h"
#include "analysis/selection.h"
#include "decode/workers.h"
#include "perfdata/recording.h"

struct profile_options {
	struct key_list keys;
	struct selection selection;
	size_t threads;
	struct progress progress;
};

/* What one recording has added to a profile. */
struct profile_part {
	struct recording recording;
	const char *name;
	u64 position;	       /* among the parts */
	bool had_instructions; /* in the selected time, but in any place */
	struct flow_stats
		stats; /* of all of it, but for the threads: those are the selected ones */
};

/* It points into its parts. */
struct profile {
	struct histogram histogram;
	bool has_call_chains;
	u64 samples_seen;
};

void profile_build(struct profile *profile, struct profile_part *parts, size_t count,
		   const struct profile_options *options);
void profile_free(struct profile *profile);

/* The step of profile_build() that is not about trace. */
void profile_count_samples(struct profile *profile, struct profile_part *part,
			   const struct selection *selection);

#endif
