// SPDX-License-Identifier: GPL-2.0
#include "process/space.h"

static int compare_bounds(const void *left, const void *right)
{
	const struct space_bound *a = left, *b = right;

	return cmp_int(a->address, b->address);
}

/* The leaves follow the inner nodes; node i has the children 2i and 2i + 1. */
static size_t leaf_of(const struct space *space, u64 address)
{
	return space->bounds.count + vec_upper_bound(&space->bounds, address, address) - 1;
}

void space_index(struct space *space)
{
	vec_for_each(mapping, &space->mappings) {
		vec_push(&space->bounds, (struct space_bound){ mapping->start });
		vec_push(&space->bounds, (struct space_bound){ mapping->end });
	}
	if (!space->bounds.count)
		return;
	vec_sort(&space->bounds, compare_bounds);
	space->nodes = xcalloc(2 * space->bounds.count, sizeof(*space->nodes));

	vec_for_each(mapping, &space->mappings) {
		struct space_entry entry = { mapping->since, mapping };
		size_t low = leaf_of(space, mapping->start), high = leaf_of(space, mapping->end);

		for (; low < high; low = (low + 1) / 2, high /= 2) {
			if (low & 1)
				vec_push(&space->nodes[low].entries, entry);
			if (high & 1)
				vec_push(&space->nodes[high - 1].entries, entry);
		}
	}
}

void space_free(struct space *space)
{
	for (size_t i = 0; i < 2 * space->bounds.count; i++)
		vec_free(&space->nodes[i].entries);
	free(space->nodes);
	vec_free(&space->bounds);
	vec_free(&space->mappings);
}

/* The last of this space's own mappings of @address up to @time, and the first one after. */
static void find_around(const struct space *space, u64 address, u64 time,
			const struct mapping **before, const struct mapping **after)
{
	*before = *after = NULL;
	if (!space->bounds.count || address < space->bounds.items[0].address)
		return;
	for (size_t i = leaf_of(space, address); i; i /= 2) {
		const struct space_entry *entries = space->nodes[i].entries.items;
		size_t next = vec_upper_bound(&space->nodes[i].entries, since, time);

		if (next && (!*before || entries[next - 1].mapping > *before))
			*before = entries[next - 1].mapping;
		if (next < space->nodes[i].entries.count &&
		    (!*after || entries[next].mapping < *after))
			*after = entries[next].mapping;
	}
}

static const struct mapping *find_inherited(const struct space *space, u64 address)
{
	const struct mapping *found = NULL, *later;

	for (; space->parent && !found; space = space->parent)
		find_around(space->parent, address, space->forked_at, &found, &later);
	return found;
}

const struct mapping *space_find(const struct space *space, u64 address, u64 time,
				 struct period *valid)
{
	const struct mapping *found, *next;

	find_around(space, address, time, &found, &next);
	if (found)
		valid->since = max(valid->since, found->since);
	else
		found = find_inherited(space, address);
	if (!found && next)
		find_around(space, address, next->since, &found, &next);
	if (next)
		valid->until = min(valid->until, next->since);
	return found;
}

static bool has_file(const struct mapping *mapping)
{
	image_load(mapping->image);
	return !mapping->image->problem;
}

const struct mapping *address_space_find(const struct address_space *space, u64 address, u64 time,
					 struct period *valid)
{
	const struct mapping *mapped = space_find(&space->mapped, address, time, valid);
	const struct mapping *generated = space_find(&space->generated, address, time, valid);

	return !generated || (mapped && has_file(mapped)) ? mapped : generated;
}

static u64 next_change(const struct space *space, u64 time)
{
	size_t next = vec_upper_bound(&space->mappings, since, time);

	return next < space->mappings.count ? space->mappings.items[next].since : UINT64_MAX;
}

u64 address_space_next_change(const struct address_space *space, u64 time)
{
	u64 mapped = next_change(&space->mapped, time),
	    generated = next_change(&space->generated, time);

	return min(mapped, generated);
}

struct code_address mapping_resolve(const struct mapping *mapping, u64 address)
{
	struct code_address place = { .address = address };
	u64 offset;

	if (!mapping)
		return place;
	offset = address - mapping->start + mapping->offset;
	if (!mapping->image->carried && !has_file(mapping))
		return (struct code_address){ mapping->image, offset };
	if (mapping->image->carried || image_address(mapping->image, offset, &place.address))
		place.image = mapping->image;
	return place;
}
