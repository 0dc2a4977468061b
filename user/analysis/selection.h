/* SPDX-License-Identifier: GPL-2.0 */
/* Which places and times count. */
#ifndef AUXTAP_ANALYSIS_SELECTION_H
#define AUXTAP_ANALYSIS_SELECTION_H

#include "analysis/keys.h"

/* A place must be called by one of @names under @key. */
struct criterion {
	const struct key *key;
	VEC(char *) names; /* fnmatch() patterns, or numbers and ranges of them */
};

/* A zeroed selection takes everything. */
struct selection {
	VEC(struct criterion) criteria;
	struct period time; /* ignored if it is zeroed */
};

/* Adds to the criterion for @key the names in a list such as "a,b*" or "0,4-7". */
int selection_add(struct selection *selection, const struct key *key, const char *list,
		  struct error *err);

/* Parses "START,STOP", in seconds. Either may be left out. */
int selection_set_time(struct selection *selection, const char *text, struct error *err);

void selection_free(struct selection *selection);

static inline bool selection_is_timed(const struct selection *selection)
{
	return selection->time.until;
}

/* One thread's memory of the verdicts so far. */
struct selector {
	const struct selection *selection;
	struct map verdicts[MAX_KEYS];
};

/* Time is not its business. */
bool selector_admits(struct selector *selector, const struct place *place);
void selector_free(struct selector *selector);

#endif
