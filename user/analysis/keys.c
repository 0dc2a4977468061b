// SPDX-License-Identifier: GPL-2.0
#include "analysis/profile.h"
#include "process/source.h"

#define UNKNOWN "[unknown]"

static u64 comm_value(const struct place *place)
{
	return place->task ? (uintptr_t)place->task->comm : 0;
}

static char *comm_label(const struct place *place, bool verbose)
{
	return xstrdup(place->task ? place->task->comm : UNKNOWN);
}

static u64 pid_value(const struct place *place)
{
	return place->task ? place->task->pid : -1;
}

static u64 tid_value(const struct place *place)
{
	return place->task ? place->task->tid : -1;
}

static u64 cpu_value(const struct place *place)
{
	return place->cpu;
}

static u64 dso_value(const struct place *place)
{
	return (uintptr_t)place->image;
}

static char *dso_label(const struct place *place, bool verbose)
{
	if (!place->image)
		return xstrdup(UNKNOWN);
	return xstrdup(verbose ? place->image->path : place->image->name);
}

static u64 sym_value(const struct place *place)
{
	return (uintptr_t)place->symbol;
}

static char *sym_label(const struct place *place, bool verbose)
{
	if (!place->symbol)
		return xstrdup(UNKNOWN);
	if (!place->symbol->name)
		return xasprintf("%s+%#" PRIx64, place->image->name, place->symbol->start);
	return symbol_demangle(place->symbol->name, verbose);
}

/* No two instructions have their bytes in one place, whatever their images and addresses. */
static u64 srcline_value(const struct place *place)
{
	struct cursor code =
		place->image ? image_code(place->image, place->address) : (struct cursor){};

	return code.left ? (uintptr_t)code.data : (uintptr_t)place->image;
}

static char *srcline_label(const struct place *place, bool verbose)
{
	source_line_vec frames = {};
	char *label = NULL;

	if (!place->image)
		return xstrdup(UNKNOWN);
	image_source_lines(place->image, place->address, &frames);
	vec_for_each(frame, &frames) {
		__autofree char *inner = label;

		label = xasprintf("%s%s%s:%u", inner ?: "", inner ? " < " : "",
				  verbose ? frame->path : lbasename(frame->path), frame->line);
	}
	vec_free(&frames);
	return label ?: xasprintf("%s:?", place->image->name);
}

static u64 address_value(const struct place *place)
{
	return place->address;
}

static u64 input_value(const struct place *place)
{
	return place->part ? place->part->position + 1 : 0;
}

static const struct key keys[] = {
	{ "comm", "Command", comm_value, comm_label },
	{ "pid", "PID", pid_value },
	{ "tid", "TID", tid_value },
	{ "cpu", "CPU", cpu_value },
	{ "dso", "Object", dso_value, dso_label },
	{ "sym", "Symbol", sym_value, sym_label },
	{ "srcline", "Source line", srcline_value, srcline_label, true },
	{ "address", "Address", address_value, NULL, true },
	{ "input", "Input", input_value },
};

const struct key *key_find(const char *name)
{
	/* perf's own name for it. */
	if (!strcmp(name, "symbol"))
		name = "sym";
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (!strcmp(name, keys[i].name))
			return &keys[i];
	return NULL;
}

int key_list_parse(struct key_list *list, const char *text, struct error *err)
{
	__autofree char *copy = xstrdup(text);
	char *rest = copy;

	_Static_assert(ARRAY_SIZE(keys) <= MAX_KEYS, "a list must have room for every key");
	list->count = 0;
	while (rest) {
		const char *name = strsep(&rest, ",");
		const struct key *key = key_find(name);

		if (!key)
			return error_set(err, EINVAL,
					 "unknown sort key '%s' (there are " KEY_NAMES ")", name);
		for (size_t i = 0; i < list->count; i++)
			if (list->keys[i] == key)
				return error_set(err, EINVAL, "sort key '%s' is given twice", name);
		list->keys[list->count++] = key;
	}
	return 0;
}
