// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <stdio.h>

#include "capture/pmu.h"

/* Where a term goes. */
struct field {
	size_t word; /* an index into config_words */
	u64 bits;
};

static const struct {
	const char *name;
	size_t offset;
} config_words[] = {
	{ "config", offsetof(struct perf_event_attr, config) },
	{ "config1", offsetof(struct perf_event_attr, config1) },
	{ "config2", offsetof(struct perf_event_attr, config2) },
};

char *pmu_read(const struct pmu *pmu, const char *directory, const char *file)
{
	if (strchr(file, '/'))
		return NULL;
	return system_read_line("%s/%s/%s/%s", pmu->devices, pmu->name, directory, file);
}

bool pmu_find(struct pmu *pmu, const char *devices, const char *name)
{
	__autofree char *type = NULL;

	pmu->devices = devices;
	if (snprintf(pmu->name, sizeof(pmu->name), "%s", name) >= (int)sizeof(pmu->name))
		return false;
	type = pmu_read(pmu, ".", "type");
	pmu->type = type ? strtoul(type, NULL, 10) : 0;
	return type;
}

u64 pmu_capability(const struct pmu *pmu, const char *name)
{
	__autofree char *text = pmu_read(pmu, "caps", name);

	return text ? strtoull(text, NULL, 16) : 0;
}

/* A format file reads like "config1:0-3,8". A whole word is a term as well. */
static struct field find_field(const struct pmu *pmu, const char *term)
{
	__autofree char *format = pmu_read(pmu, "format", term);
	char *list = format ? strchr(format, ':') : NULL;
	u64 bits = UINT64_MAX;
	struct cpu_mask ranges;

	if (list) {
		*list++ = '\0';
		if (!cpu_mask_parse(&ranges, list))
			return (struct field){};
		bits = (u64)ranges.words[1] << 32 | ranges.words[0];
	}
	for (size_t word = 0; word < ARRAY_SIZE(config_words); word++)
		if (!strcmp(list ? format : term, config_words[word].name))
			return (struct field){ word, bits };
	return (struct field){};
}

u64 pmu_term_bits(const struct pmu *pmu, const char *term)
{
	return find_field(pmu, term).bits;
}

static int is_not_hidden(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

char *pmu_list(const struct pmu *pmu, const char *directory)
{
	__autofree char *path = xasprintf("%s/%s/%s", pmu->devices, pmu->name, directory);
	__autofree struct dirent **entries = NULL;
	int count = scandir(path, &entries, is_not_hidden, alphasort);
	char *list = xstrdup("");

	for (int i = 0; i < count; i++) {
		list = reconcat(list, list, i ? ", " : "", entries[i]->d_name, NULL);
		free(entries[i]);
	}
	return list;
}

int pmu_set_term(const struct pmu *pmu, struct perf_event_attr *attr, const char *term, u64 value,
		 struct error *err)
{
	struct field field = find_field(pmu, term);
	u64 *word = (u64 *)((u8 *)attr + config_words[field.word].offset);
	int width = __builtin_popcountll(field.bits);

	if (!field.bits) {
		__autofree char *terms = pmu_list(pmu, "format");

		return error_set(err, ENOENT, "%s has no term '%s'; it has config%s%s", pmu->name,
				 term, *terms ? ", " : "", terms);
	}
	if (width < 64 && value >> width)
		return error_set(err, ERANGE, "%" PRIu64 " does not fit in '%s'; use %llu at most",
				 value, term, BIT(width) - 1);

	*word &= ~field.bits;
	for (u64 bits = field.bits; bits; bits &= bits - 1, value >>= 1)
		if (value & 1)
			*word |= bits & -bits;
	return 0;
}
