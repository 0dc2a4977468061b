// SPDX-License-Identifier: GPL-2.0
#include "base/base.h"
#include "base/intern.h"

const char *intern(struct intern_set *set, const char *text)
{
	void **slot;

	if (!set->strings)
		set->strings = htab_create(64, htab_hash_string, htab_eq_string, free);
	slot = htab_find_slot(set->strings, text, INSERT);
	if (!*slot)
		*slot = xstrdup(text);
	return *slot;
}

void intern_free(struct intern_set *set)
{
	if (set->strings)
		htab_delete(set->strings);
	set->strings = NULL;
}
