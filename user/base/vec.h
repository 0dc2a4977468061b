/* SPDX-License-Identifier: GPL-2.0 */
/* Growable typed arrays. A zeroed one is empty; growing moves the items. */
#ifndef AUXTAP_BASE_VEC_H
#define AUXTAP_BASE_VEC_H

#include "base/base.h"

#define VEC(type)                    \
	struct {                     \
		typeof(type) *items; \
		size_t count;        \
		size_t capacity;     \
	}

static inline void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	if (likely(needed <= *capacity))
		return items;
	*capacity = max(needed, *capacity * 2);
	return xrealloc(items, *capacity * item_size);
}

/* Makes room for @extra more items. */
#define vec_reserve(vec, extra)                                                          \
	((vec)->items = vec_grow((vec)->items, &(vec)->capacity, (vec)->count + (extra), \
				 sizeof(*(vec)->items)))

#define vec_push(vec, ...) \
	(vec_reserve(vec, 1), (vec)->items[(vec)->count] = (__VA_ARGS__), (void)(vec)->count++)

#define vec_append(vec, source, n)                                                 \
	(vec_reserve(vec, (n) + 1),                                                \
	 memcpy((vec)->items + (vec)->count, source, (n) * sizeof(*(vec)->items)), \
	 (void)((vec)->count += (n)))

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

#define vec_for_each(item, vec)                          \
	for (typeof(*(vec)->items) *item = (vec)->items; \
	     item && item != (vec)->items + (vec)->count; item++)

#define vec_sort(vec, compare) \
	((vec)->count ? qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare) : (void)0)

/* In a vector sorted by @member: how many items have @member <= @key. */
#define vec_upper_bound(vec, member, key)                           \
	({                                                          \
		size_t low_ = 0, high_ = (vec)->count;              \
		while (low_ < high_) {                              \
			size_t middle_ = low_ + (high_ - low_) / 2; \
			if ((vec)->items[middle_].member <= (key))  \
				low_ = middle_ + 1;                 \
			else                                        \
				high_ = middle_;                    \
		}                                                   \
		low_;                                               \
	})

#define vec_free(vec) (free((vec)->items), (void)memset(vec, 0, sizeof(*(vec))))

#endif
