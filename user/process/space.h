/* SPDX-License-Identifier: GPL-2.0 */
/* An address space through time, from the fork or exec that made it. */
#ifndef AUXTAP_PROCESS_SPACE_H
#define AUXTAP_PROCESS_SPACE_H

#include "process/image.h"

struct mapping {
	u64 start;
	u64 end;
	u64 offset; /* in the image's file */
	u64 since;
	struct image *image;
};

/* From @since up to, but not including, @until. */
struct period {
	u64 since;
	u64 until;
};

#define PERIOD_ALWAYS ((struct period){ 0, UINT64_MAX })

static inline bool period_has(struct period period, u64 time)
{
	return time >= period.since && time < period.until;
}

static inline struct period period_overlap(struct period a, struct period b)
{
	return (struct period){ max(a.since, b.since), min(a.until, b.until) };
}

struct space_entry {
	u64 since;
	const struct mapping *mapping;
};

/* A zeroed space is empty. */
struct space {
	/* A forked space shows what its parent had at the fork, under its own mappings. */
	const struct space *parent;
	u64 forked_at;

	VEC(struct mapping) mappings; /* in order of time */

	/*
	 * A segment tree over the gaps between @bounds. Each node lists, in order of time, the
	 * mappings that cover it, so no pattern of address reuse makes a look-up slow.
	 */
	VEC(struct space_bound { u64 address; }) bounds;
	struct space_node {
		VEC(struct space_entry) entries;
	} * nodes;
};

/*
 * Generated code is known from its own descriptions. The kernel's mapping of the memory that holds
 * it may be made or changed later, and must not hide them.
 */
struct address_space {
	struct space mapped;
	struct space generated;
};

/* A parent that has mapped nothing itself is passed over, so that long chains of forks cost
 * nothing. */
static inline struct space space_fork(const struct space *parent, u64 time)
{
	return parent->mappings.count ? (struct space){ parent, time } :
					(struct space){ parent->parent, parent->forked_at };
}

/* Call it once, after the last mapping and before the first look-up. */
void space_index(struct space *space);
void space_free(struct space *space);

/*
 * The mapping of @address at @time, or NULL, and narrows @valid to when that answer holds. Trace
 * time lags the kernel's, so an address that is not mapped yet yields its first mapping.
 */
const struct mapping *space_find(const struct space *space, u64 address, u64 time,
				 struct period *valid);

/* As space_find(), for both kinds of code. */
const struct mapping *address_space_find(const struct address_space *space, u64 address, u64 time,
					 struct period *valid);

/* When the first mapping after @time is made, or UINT64_MAX. */
u64 address_space_next_change(const struct address_space *space, u64 time);

/* Loads the image, and gives the place in it that @address is mapped to. @mapping may be NULL. */
struct code_address mapping_resolve(const struct mapping *mapping, u64 address);

#endif
