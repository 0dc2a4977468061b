// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "capture/locate.h"

static bool is_called(const struct symbol *symbol, const char *name)
{
	__autofree char *shown = NULL;

	if (!symbol->name || !strcmp(symbol->name, name))
		return symbol->name;
	shown = symbol_demangle(symbol->name, false);
	return !strcmp(shown, name);
}

static bool place_in_file(const struct image *image, const struct symbol *symbol,
			  struct code_range *range)
{
	vec_for_each(segment, &image->segments) {
		u64 within = symbol->start - segment->address;

		if (within < segment->bytes.left) {
			range->start = segment->offset + within;
			range->size =
				min(symbol->end - symbol->start, segment->bytes.left - within);
			return true;
		}
	}
	return false;
}

bool locate_function(struct image *image, const char *name, struct code_range *range)
{
	image_load(image);
	vec_for_each(symbol, &image->symbols.symbols)
		if (is_called(symbol, name) && place_in_file(image, symbol, range))
			return true;
	return false;
}

bool locate_all_code(struct image *image, struct code_range *range)
{
	const struct image_segment *last;

	image_load(image);
	if (!image->segments.count)
		return false;
	last = vec_last(&image->segments);
	range->start = image->segments.items[0].offset;
	range->size = last->offset + last->bytes.left - range->start;
	return true;
}

/* Lines read "ADDRESS TYPE NAME". A function ends where the next higher symbol starts. */
bool locate_kernel_function(const char *name, struct code_range *range)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	__autofree char *line = NULL;
	size_t capacity = 0;

	*range = (struct code_range){};
	while (symbols && !range->size && getline(&line, &capacity, symbols) > 0) {
		char *rest;
		u64 address = strtoull(line, &rest, 16);

		rest += strnlen(rest, strlen(" T "));
		if (range->start && address > range->start)
			range->size = address - range->start;
		else if (!strcmp(strsep(&rest, "\t\n"), name))
			range->start = address;
	}
	if (symbols)
		fclose(symbols);
	return range->size;
}
