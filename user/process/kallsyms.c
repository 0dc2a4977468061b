// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "process/image.h"
#include "process/kallsyms.h"

/* The list has no sizes. A range's last function is taken to be no longer than this. */
#define LONGEST_FUNCTION 0x8000

struct entry {
	u64 address;
	const char *name;
	const char *owner;
	char type;
};

struct list {
	VEC(struct entry) entries;
	VEC(char) text;
	u64 text_start; /* the kernel's own code outside these two is freed after boot */
	u64 text_end;
};

/* "ADDRESS TYPE NAME", and then a tab and "[MODULE]" unless it is the kernel's own. */
static void parse_line(struct list *list, char *line)
{
	struct entry entry = { .address = strtoull(line, &line, 16) };

	if (!entry.address || strnlen(line, 4) < 4)
		return;
	entry.type = line[1];
	line += 3;
	entry.name = strsep(&line, "\t");
	entry.owner = line ?: KERNEL_PATH;
	if (!line && !strcmp(entry.name, "_stext"))
		list->text_start = entry.address;
	else if (!line && !strcmp(entry.name, "_etext"))
		list->text_end = entry.address;
	vec_push(&list->entries, entry);
}

static void read_list(struct list *list, const char *path)
{
	FILE *file = fopen(path, "re");
	char *rest;

	if (!file)
		return;
	if (getdelim(&list->text.items, &list->text.capacity, '\0', file) > 0)
		for (rest = list->text.items; rest;)
			parse_line(list, strsep(&rest, "\n"));
	fclose(file);
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return cmp_int(a->address, b->address);
}

static bool is_code(const struct list *list, const struct entry *entry)
{
	if (!strcmp(entry->owner, KERNEL_PATH))
		return entry->address >= list->text_start && entry->address < list->text_end;
	return strchr("tTwW", entry->type);
}

static enum symbol_rank rank_of(char type)
{
	if (type == 'T')
		return SYMBOL_GLOBAL;
	return type == 't' ? SYMBOL_LOCAL : SYMBOL_WEAK;
}

static void end_range(struct kernel_range *range, u64 next_address)
{
	range->end = min(range->end, next_address);
	symbol_table_finish(&range->symbols);
	vec_last(&range->symbols.symbols)->end = range->end;
}

static bool continues(const struct kernel_range *range, const struct entry *entry)
{
	return !strcmp(range->name, entry->owner) &&
	       (entry->address < range->end || !strcmp(range->name, KERNEL_PATH));
}

kernel_ranges kallsyms_read(const char *path)
{
	struct kernel_range *range = NULL;
	kernel_ranges ranges = {};
	struct list list = {};

	read_list(&list, path);
	vec_sort(&list.entries, compare_entries);
	vec_for_each(entry, &list.entries) {
		if (range && !(is_code(&list, entry) && continues(range, entry))) {
			end_range(range, entry->address);
			range = NULL;
		}
		if (!is_code(&list, entry))
			continue;
		if (!range) {
			vec_push(&ranges,
				 (struct kernel_range){ xstrdup(entry->owner), entry->address });
			range = vec_last(&ranges);
		}
		range->end = strcmp(range->name, KERNEL_PATH) ? entry->address + LONGEST_FUNCTION :
								list.text_end;
		symbol_table_add(&range->symbols,
				 (struct symbol){ entry->address, UINT64_MAX, entry->name,
						  rank_of(entry->type), true });
	}
	if (range)
		end_range(range, UINT64_MAX);
	vec_free(&list.entries);
	vec_free(&list.text);
	return ranges;
}

void kernel_ranges_free(kernel_ranges *ranges)
{
	vec_for_each(range, ranges) {
		free(range->name);
		symbol_table_free(&range->symbols);
	}
	vec_free(ranges);
}
