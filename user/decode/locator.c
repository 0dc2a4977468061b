// SPDX-License-Identifier: GPL-2.0
#include "decode/locator.h"

void locator_init(struct locator *locator, const struct history *history, struct period window)
{
	*locator = (struct locator){ .history = history, .window = window, .tid = -1, .cpu = -1 };
	locator_seek(locator, 0);
}

void locator_free(struct locator *locator)
{
	map_for_each(slot, &locator->views)
		free(slot->pointer);
	map_free(&locator->views);
}

static struct view *find_view(struct locator *locator, const struct address_space *space)
{
	struct map_slot *slot = map_slot(&locator->views, (uintptr_t)space);
	struct view *view = slot->pointer;

	if (!view)
		slot->pointer = view = xcalloc(1, sizeof(*view));
	if (!period_has(view->valid, locator->now) || locator->latest >= view->valid.until)
		*view = (struct view){ ++locator->last_tag, PERIOD_ALWAYS };
	return view;
}

void locator_seek(struct locator *locator, u64 now)
{
	const struct history *history = locator->history;
	struct period valid = { .until = address_space_next_change(&history->kernel, now) };
	s32 tid = locator->tid;

	locator->now = now;
	locator->in_window = period_has(locator->window, now);
	if (now < locator->window.until)
		valid.until = min(valid.until, locator->in_window ? locator->window.until :
								    locator->window.since);
	locator->next_turn = NULL;
	if (tid < 0 && locator->cpu >= 0) {
		const struct turn *turn =
			history_turn(history, locator->cpu, now, &locator->next_turn);

		tid = turn ? turn->tid : -1;
		if (locator->next_turn)
			valid.until = min(valid.until, locator->next_turn->since);
	}
	locator->task = history_task(history, tid, now, &valid);
	locator->view = find_view(locator, locator->task ? locator->task->space : NULL);
	locator->deadline = valid.until;
	if (locator->task)
		locator->deadline =
			min(valid.until, address_space_next_change(locator->task->space, now));
}

static bool is_mapped(const struct locator *locator, u64 address)
{
	struct period valid = PERIOD_ALWAYS;

	return history_mapping(locator->history, locator->task, address, locator->now, &valid);
}

static s32 current_tid(const struct locator *locator)
{
	return locator->tid < 0 ? locator->task->tid : locator->tid;
}

/*
 * Without timestamps, execs may have gone by in another stream, or in trace that was overwritten.
 */
static u64 unseen_exec_time(const struct locator *locator, u64 address)
{
	const struct task *task;

	if (!locator->latest || is_mapped(locator, address))
		return 0;
	for (u64 time = locator->now;
	     (task = history_next_exec(locator->history, current_tid(locator), time)) &&
	     task->since <= locator->latest;
	     time = task->since) {
		struct period valid = PERIOD_ALWAYS;

		if (address_space_find(task->space, address, task->since, &valid))
			return task->since;
	}
	return 0;
}

/* A new program always begins at the entry point of its interpreter, or at its own. */
static u64 exec_time(const struct locator *locator, u64 address, bool after_syscall)
{
	const struct task *next =
		history_next_exec(locator->history, current_tid(locator), locator->now);
	struct period valid = PERIOD_ALWAYS;
	const struct mapping *mapping;
	struct code_address place;

	if (!next || (!after_syscall && is_mapped(locator, address)))
		return 0;
	mapping = address_space_find(next->space, address, next->since, &valid);
	if (!mapping)
		return 0;
	place = mapping_resolve(mapping, address);
	if (!place.image || (!place.image->problem && place.address != place.image->entry))
		return 0;
	return place.image->problem && is_mapped(locator, address) ? 0 : mapping->since;
}

u64 locator_reentry_time(const struct locator *locator, const struct reentry *reentry)
{
	const struct turn *next = locator->next_turn;

	if (next && (!locator->task || next->vacated <= locator->now ||
		     (!reentry->resumes && next->since < reentry->latest)))
		return next->since;
	if (!locator->task)
		return 0;
	return exec_time(locator, reentry->address, reentry->after_syscall) ?:
		       unseen_exec_time(locator, reentry->address);
}

static bool same_code(const struct mapping *a, const struct mapping *b)
{
	return a->image == b->image && a->start - a->offset == b->start - b->offset;
}

bool locator_resolve(struct locator *locator, u64 address, struct code_address *place)
{
	struct period valid = PERIOD_ALWAYS;
	const struct mapping *mapping =
		history_mapping(locator->history, locator->task, address, locator->now, &valid);

	locator->view->valid = period_overlap(locator->view->valid, valid);
	while (mapping && valid.until <= locator->latest && valid.until != UINT64_MAX) {
		u64 later = valid.until;

		valid = PERIOD_ALWAYS;
		if (!same_code(mapping, history_mapping(locator->history, locator->task, address,
							later, &valid)))
			return false;
	}
	*place = mapping_resolve(mapping, address);
	return true;
}
