// SPDX-License-Identifier: GPL-2.0
#include "base/map.h"

/* Each size has its own order, or copying one map into a smaller one would pile the keys up. */
static size_t home_of(const struct map *map, u64 key)
{
	u64 hash = (key + map->capacity) * GOLDEN_RATIO_64;

	return ((hash ^ hash >> 32) * GOLDEN_RATIO_64) >> (64 - __builtin_ctzll(map->capacity));
}

static struct map_slot *probe(const struct map *map, u64 key)
{
	size_t index = home_of(map, key);

	while (map->slots[index].value && map->slots[index].key != key)
		index = (index + 1) & (map->capacity - 1);
	return &map->slots[index];
}

u64 map_get(const struct map *map, u64 key)
{
	return map->count ? probe(map, key)->value : 0;
}

void *map_get_pointer(const struct map *map, u64 key)
{
	return map->count ? probe(map, key)->pointer : NULL;
}

static void grow(struct map *map)
{
	struct map old = *map;

	map->capacity = old.capacity ? old.capacity * 2 : 16;
	map->slots = xcalloc(map->capacity, sizeof(*map->slots));
	map_for_each(slot, &old)
		*probe(map, slot->key) = *slot;
	free(old.slots);
}

struct map_slot *map_slot(struct map *map, u64 key)
{
	struct map_slot *slot;

	if (map->count >= map->capacity / 4 * 3)
		grow(map);
	slot = probe(map, key);
	if (!slot->value) {
		slot->key = key;
		map->count++;
	}
	return slot;
}

void map_remove(struct map *map, u64 key)
{
	size_t mask = map->capacity - 1, hole;

	if (!map_get(map, key))
		return;

	/* Pull back each later entry that the hole would cut off from its home. */
	hole = probe(map, key) - map->slots;
	for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		if (((i - home_of(map, map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = 0;
	map->count--;
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){};
}

struct map_slot *map_next(const struct map *map, struct map_slot *slot)
{
	for (size_t i = slot ? slot - map->slots + 1 : 0; i < map->capacity; i++)
		if (map->slots[i].value)
			return &map->slots[i];
	return NULL;
}
