// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel patches its text while it runs. Each patched instruction is cut out of the recorded
 * text and becomes a tiny image of its own for each of its forms, mapped for as long as that held.
 * So nothing that the decoder has learnt about the rest ever has to be forgotten.
 */
#include "perfdata/carried.h"

/* A single byte is a breakpoint, which is traced as an interrupt and so is never decoded. */
#define SHORTEST_POKE 2

static struct image *read_form(struct history *history, u64 address, struct cursor bytes)
{
	struct image *image;

	if (bytes.left < SHORTEST_POKE)
		return NULL;
	image = carried_new_image(history, KERNEL_PATH);
	vec_append(&image->bytes, bytes.data, bytes.left);
	vec_push(&image->segments,
		 (struct image_segment){ address, 0, cursor_over(image->bytes.items, bytes.left) });
	return image;
}

void carried_read_poke(struct carried_code *carried, struct history *history,
		       const struct record *record)
{
	struct cursor body = record->body;
	struct poke poke = { .address = cursor_u64(&body), .time = record->time };
	u16 old_size = cursor_le(&body, sizeof(u16));
	u16 new_size = cursor_le(&body, sizeof(u16));

	poke.before = read_form(history, poke.address, cursor_split(&body, old_size));
	poke.after = read_form(history, poke.address, cursor_split(&body, new_size));
	if (poke.after)
		vec_push(&carried->pokes, poke);
}

static int compare_pokes(const void *left, const void *right)
{
	const struct poke *a = left, *b = right;

	return cmp_int(a->address, b->address) ?: cmp_int(a->time, b->time);
}

static struct image *find_text(const struct carried_code *carried, u64 address)
{
	size_t next = vec_upper_bound(&carried->ranges, address, address);
	const struct carried_range *range = next ? &carried->ranges.items[next - 1] : NULL;

	return range && address - range->address < range->size ? range->image : NULL;
}

/* Cuts are made in order of address, so each falls into the last segment. */
static void cut_out(struct image *text, u64 address, u64 size)
{
	struct image_segment *last = text->segments.count ? vec_last(&text->segments) : NULL;
	struct cursor rest;

	if (!last || address - last->address >= last->bytes.left)
		return;
	rest = last->bytes;
	last->bytes = cursor_split(&rest, address - last->address);
	cursor_take(&rest, size);
	vec_push(&text->segments, (struct image_segment){ address + size, 0, rest });
}

static void map_form(struct history *history, struct image *form, const struct image *text,
		     u64 time)
{
	if (text) {
		form->path = text->path;
		form->name = text->name;
		form->symbols = text->symbols;
		form->borrows_symbols = true;
	}
	carried_map(
		history, KERNEL_PID, time,
		(struct carried_range){ form->segments.items[0].address, form->bytes.count, form });
}

void carried_apply_pokes(struct carried_code *carried, struct history *history)
{
	vec_sort(&carried->pokes, compare_pokes);
	vec_for_each(poke, &carried->pokes) {
		struct image *text = find_text(carried, poke->address);
		bool is_first = poke == carried->pokes.items || poke[-1].address != poke->address;

		if (text && is_first)
			cut_out(text, poke->address, poke->after->bytes.count);
		if (poke->before && is_first)
			map_form(history, poke->before, text, 0);
		map_form(history, poke->after, text, poke->time);
	}
}
