/* SPDX-License-Identifier: GPL-2.0 */
/* One copy of each string, so that names compare and hash as pointers. A zeroed set is empty. */
#ifndef AUXTAP_BASE_INTERN_H
#define AUXTAP_BASE_INTERN_H

#include <libiberty/hashtab.h>

struct intern_set {
	htab_t strings;
};

/* The set's copy of @text, which lives as long as the set. */
const char *intern(struct intern_set *set, const char *text);
void intern_free(struct intern_set *set);

#endif
