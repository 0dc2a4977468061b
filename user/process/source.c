// SPDX-License-Identifier: GPL-2.0
/*
 * libdw's own search for inlined frames walks a whole compilation unit for each address, so each
 * unit's inlined calls are indexed once instead.
 */
#include <dwarf.h>

#include "process/debug_file.h"
#include "process/source.h"

#define NOT_ENCLOSED SIZE_MAX

/* One address range of an inlined call. */
struct inlined {
	u64 start;
	u64 end;
	size_t depth; /* of its DIE */
	size_t enclosing;
	struct source_line call;
};

struct unit {
	VEC(struct inlined) ranges; /* by start, the outer before the inner */
};

struct unit_range {
	u64 start;
	u64 end;
	Dwarf_Die die;
};

struct source {
	struct debug_file file;
	VEC(struct unit_range) unit_ranges; /* clang writes no .debug_aranges for libdw to use */
	struct map units;		    /* by the offset of their DIE */
	struct intern_set paths;
};

/* The linker gives discarded code the address 0. */
#define for_each_range(die, start, end)                                                           \
	for (Dwarf_Addr start, end, base_, next_ = 0;                                             \
	     (ptrdiff_t)(next_ = dwarf_ranges(die, (ptrdiff_t)next_, &base_, &start, &end)) > 0;) \
		if (start && start < end)

static u64 number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
	return number;
}

static const char *full_path(struct source *source, Dwarf_Die *unit, const char *path)
{
	Dwarf_Attribute attribute;
	const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	__autofree char *joined = NULL;

	/* libdw has already put it before the files that are directly in it. */
	if (!path || *path == '/' || !directory || !strncmp(path, directory, strlen(directory)))
		return path ?: "??";
	joined = xasprintf("%s/%s", directory, path);
	return intern(&source->paths, joined);
}

static void add_call(struct source *source, struct unit *unit, Dwarf_Die *root, Dwarf_Die *die,
		     size_t depth)
{
	struct source_line call = { .line = number_of(die, DW_AT_call_line) };
	Dwarf_Files *files = NULL;

	dwarf_getsrcfiles(root, &files, NULL);
	call.path = full_path(source, root,
			      dwarf_filesrc(files, number_of(die, DW_AT_call_file), NULL, NULL));
	for_each_range(die, start, end)
		vec_push(&unit->ranges, (struct inlined){ start, end, depth, .call = call });
}

static void add_calls(struct source *source, struct unit *unit, Dwarf_Die *root)
{
	VEC(Dwarf_Die) path = {};

	vec_push(&path, *root);
	while (path.count) {
		Dwarf_Die next;

		if (dwarf_tag(vec_last(&path)) == DW_TAG_inlined_subroutine)
			add_call(source, unit, root, vec_last(&path), path.count);
		if (!dwarf_child(vec_last(&path), &next)) {
			vec_push(&path, next);
			continue;
		}
		while (path.count && (path.count == 1 || dwarf_siblingof(vec_last(&path), &next)))
			path.count--;
		if (path.count)
			*vec_last(&path) = next;
	}
	vec_free(&path);
}

static int compare_inlined(const void *left, const void *right)
{
	const struct inlined *a = left, *b = right;

	return cmp_int(a->start, b->start) ?: cmp_int(a->depth, b->depth);
}

/* The innermost range that holds @address, out of range @index and those around it. */
static size_t holding(const struct unit *unit, size_t index, u64 address)
{
	while (index != NOT_ENCLOSED && unit->ranges.items[index].end <= address)
		index = unit->ranges.items[index].enclosing;
	return index;
}

static const struct unit *find_unit(struct source *source, Dwarf_Die *root)
{
	struct map_slot *slot = map_slot(&source->units, dwarf_dieoffset(root));
	struct unit *unit = slot->pointer;

	if (unit)
		return unit;
	slot->pointer = unit = xcalloc(1, sizeof(*unit));
	add_calls(source, unit, root);
	vec_sort(&unit->ranges, compare_inlined);
	for (size_t i = 0; i < unit->ranges.count; i++)
		unit->ranges.items[i].enclosing = holding(unit, i - 1, unit->ranges.items[i].start);
	return unit;
}

static int compare_unit_ranges(const void *left, const void *right)
{
	const struct unit_range *a = left, *b = right;

	return cmp_int(a->start, b->start);
}

static struct source *open_source(const struct image *image)
{
	struct source *source = xcalloc(1, sizeof(*source));
	__autoclose int fd = file_from_memory(file_cursor(&image->file));
	Dwarf_Die *die = NULL;
	Dwarf_Addr bias;

	if (!image->found_at ||
	    !debug_file_open(&source->file, fd, image->found_at, image->set->symfs))
		return source;
	while ((die = dwfl_module_nextcu(source->file.module, die, &bias)))
		for_each_range(die, start, end)
			vec_push(&source->unit_ranges, (struct unit_range){ start, end, *die });
	vec_sort(&source->unit_ranges, compare_unit_ranges);
	return source;
}

void image_source_lines(struct image *image, u64 address, source_line_vec *frames)
{
	struct source *source = image->source = image->source ?: open_source(image);
	size_t after = vec_upper_bound(&source->unit_ranges, start, address);
	const struct unit *unit;
	Dwarf_Line *line;
	Dwarf_Die *root;
	int number = 0;

	frames->count = 0;
	if (!after || address >= source->unit_ranges.items[after - 1].end)
		return;
	root = &source->unit_ranges.items[after - 1].die;
	line = dwarf_getsrc_die(root, address);
	if (dwarf_lineno(line, &number))
		return;
	vec_push(frames,
		 (struct source_line){ full_path(source, root, dwarf_linesrc(line, NULL, NULL)),
				       number });

	unit = find_unit(source, root);
	for (size_t i = holding(unit, vec_upper_bound(&unit->ranges, start, address) - 1, address);
	     i != NOT_ENCLOSED; i = holding(unit, unit->ranges.items[i].enclosing, address))
		vec_push(frames, unit->ranges.items[i].call);
}

void image_free_source(struct image *image)
{
	struct source *source = image->source;

	if (!source)
		return;
	map_for_each(slot, &source->units) {
		struct unit *unit = slot->pointer;

		vec_free(&unit->ranges);
		free(unit);
	}
	map_free(&source->units);
	vec_free(&source->unit_ranges);
	intern_free(&source->paths);
	debug_file_close(&source->file);
	free(source);
}
