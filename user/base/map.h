/* SPDX-License-Identifier: GPL-2.0 */
/* A hash map from 64-bit keys to non-zero values or pointers. A zeroed one is empty. */
#ifndef AUXTAP_BASE_MAP_H
#define AUXTAP_BASE_MAP_H

#include "base/base.h"

struct map_slot {
	u64 key;
	union {
		u64 value; /* 0 marks a free slot */
		void *pointer;
	};
};

struct map {
	struct map_slot *slots;
	size_t capacity; /* a power of two */
	size_t count;
};

#define GOLDEN_RATIO_64 0x9e3779b97f4a7c15ULL

/* Return 0 or NULL for an absent key. */
u64 map_get(const struct map *map, u64 key);
void *map_get_pointer(const struct map *map, u64 key);

/* Finds or adds the slot of @key. A new slot holds 0, which the caller must replace. */
struct map_slot *map_slot(struct map *map, u64 key);

void map_remove(struct map *map, u64 key);
void map_free(struct map *map);

/* The first used slot after @slot, or from the start if it is NULL. */
struct map_slot *map_next(const struct map *map, struct map_slot *slot);

#define map_for_each(slot, map) \
	for (struct map_slot *slot = map_next(map, NULL); slot; slot = map_next(map, slot))

#endif
