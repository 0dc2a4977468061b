// SPDX-License-Identifier: GPL-2.0
#include "analysis/annotation.h"

/* A symbol with no size is taken to reach to the end of its section. */
#define MAX_UNCOUNTED_BYTES (64 << 10)

typedef const struct histogram_row *row_pointer;

static int compare_rows(const void *left, const void *right)
{
	return histogram_compare_keys(*(const row_pointer *)left, *(const row_pointer *)right,
				      MAX_KEYS);
}

/* Code that has no ELF file, such as a JIT compiler's, is of the traced processor. */
static u16 machine_of(const struct place *place)
{
	const struct recording *recording = &place->part->recording;

	return place->image->machine ?: recording->format == &recording->pt.format ? EM_X86_64 : 0;
}

/* Returns where it ends. What ran is known to start an instruction, so none may pass @limit. */
static u64 add_instruction(struct annotation *annotation, row_pointer function, u64 address,
			   u64 limit)
{
	struct cursor code = image_code(function->place.image, address);
	struct annotated line = { function, address };

	code.left = min(code.left, limit - address);
	if (code.left)
		line.code = disassemble(code, address, machine_of(&function->place));
	vec_push(&annotation->instructions, line);
	return code.left ? address + line.code.size : limit;
}

static void add_uncounted(struct annotation *annotation, row_pointer function, u64 from, u64 to)
{
	if (to - from > MAX_UNCOUNTED_BYTES)
		return;
	while (from < to && image_code(function->place.image, from).left)
		from = add_instruction(annotation, function, from, to);
}

/* Static functions of one name share a row's labels, so each row's own symbol gives the bounds. */
static void add_function(struct annotation *annotation, const row_pointer *rows, size_t count)
{
	u64 done = 0;

	for (size_t i = 0; i < count; i++) {
		const struct place *place = &rows[i]->place;
		u64 next = i + 1 < count ? rows[i + 1]->place.address : UINT64_MAX;

		add_uncounted(annotation, rows[0], max(done, place->symbol->start), place->address);
		done = add_instruction(annotation, rows[0], place->address, next);
		memcpy(vec_last(&annotation->instructions)->counts, rows[i]->counts,
		       sizeof(rows[i]->counts));
		if (next >= place->symbol->end)
			add_uncounted(annotation, rows[0], done, place->symbol->end);
	}
	annotation->functions++;
}

struct annotation annotation_make(const struct histogram *histogram)
{
	struct annotation annotation = {};
	VEC(row_pointer) rows = {};

	/* The others are only return addresses in call chains. */
	vec_for_each(row, &histogram->rows)
		if (row->place.symbol &&
		    (row->counts[METRIC_INSTRUCTIONS] || row->counts[METRIC_SAMPLES]))
			vec_push(&rows, row);
	vec_sort(&rows, compare_rows);
	for (size_t first = 0, end = 0; first < rows.count; first = end) {
		while (end < rows.count &&
		       !histogram_compare_keys(rows.items[first], rows.items[end], FUNCTION_KEYS))
			end++;
		add_function(&annotation, rows.items + first, end - first);
	}
	vec_free(&rows);
	return annotation;
}
