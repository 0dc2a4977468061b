// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "process/history.h"

/* All that ever had one tid. */
struct thread {
	VEC(struct task) tasks;
	bool exited;
};

/* What has a pid now. */
struct process {
	struct address_space *space;
	VEC(s32) tids;
};

struct cpu {
	VEC(struct turn) turns;
	u64 vacated; /* 0 while the last turn lasts */
};

void history_add(struct history *history, struct change change)
{
	change.order = history->changes.count;
	if (change.name)
		change.name = intern(&history->names, change.name);
	vec_push(&history->changes, change);
}

void history_mention(struct history *history, s32 pid, s32 tid)
{
	map_slot(&history->mentioned, (u32)tid)->value = BIT(32) | (u32)pid;
}

static void *get_or_make(struct map *map, s32 id, size_t size)
{
	struct map_slot *slot = map_slot(map, (u32)id);

	if (!slot->pointer)
		slot->pointer = xcalloc(1, size);
	return slot->pointer;
}

static void renew_space(struct history *history, struct process *process)
{
	process->space = xcalloc(1, sizeof(*process->space));
	process->tids.count = 0;
	vec_push(&history->spaces, process->space);
}

static struct process *get_process(struct history *history, s32 pid)
{
	struct process *process = get_or_make(&history->processes, pid, sizeof(*process));

	if (!process->space)
		renew_space(history, process);
	return process;
}

static void set_task(struct history *history, s32 tid, struct task task)
{
	struct thread *thread = get_or_make(&history->threads, tid, sizeof(*thread));

	thread->exited = false;
	vec_push(&thread->tasks, task);
}

static void start_thread(struct history *history, const struct change *change, const char *comm)
{
	struct process *process = get_process(history, change->pid);

	vec_push(&process->tids, change->tid);
	set_task(history, change->tid,
		 (struct task){
			 .since = change->time,
			 .serial = ++history->last_serial,
			 .pid = change->pid,
			 .tid = change->tid,
			 .comm = comm,
			 .space = process->space,
		 });
}

static struct thread *find_thread(const struct history *history, s32 tid)
{
	return map_get_pointer(&history->threads, (u32)tid);
}

/* A thread whose name was not recorded gets the one that perf would give it. */
static const char *stand_in_name(struct history *history, s32 tid)
{
	char comm[16];

	snprintf(comm, sizeof(comm), ":%d", tid);
	return intern(&history->names, tid ? comm : "swapper");
}

/* The thread that @change is about, even if its birth was not recorded. */
static struct thread *get_thread(struct history *history, const struct change *change)
{
	if (!find_thread(history, change->tid))
		start_thread(history, change, stand_in_name(history, change->tid));
	return find_thread(history, change->tid);
}

static void play_fork(struct history *history, const struct change *change)
{
	const struct thread *parent = find_thread(history, change->parent_tid);

	/* A made-up fork comes for each thread of a running process, in no useful order. */
	if (!change->inherits) {
		get_thread(history, change);
		return;
	}
	if (change->pid != change->parent_pid) {
		const struct address_space *inherited =
			get_process(history, change->parent_pid)->space;
		struct process *child =
			get_or_make(&history->processes, change->pid, sizeof(*child));

		renew_space(history, child);
		child->space->mapped = space_fork(&inherited->mapped, change->time);
		child->space->generated = space_fork(&inherited->generated, change->time);
	}
	start_thread(history, change,
		     parent ? vec_last(&parent->tasks)->comm : stand_in_name(history, change->tid));
}

static void play_comm(struct history *history, const struct change *change)
{
	struct thread *thread = get_thread(history, change);
	struct task task = *vec_last(&thread->tasks);

	/* The first name that is recorded also holds for the time before. */
	if (thread->tasks.count == 1 && task.comm[0] == ':') {
		vec_last(&thread->tasks)->comm = change->name;
		return;
	}
	task.since = change->time;
	task.comm = change->name;
	vec_push(&thread->tasks, task);
}

/*
 * An exec always reports the leader's tid. If another thread made it, the leader has exited, and
 * that thread is the one that has not.
 */
static s32 find_exec_caller(struct history *history, const struct change *change)
{
	const struct process *process = get_process(history, change->pid);

	if (!get_thread(history, change)->exited)
		return change->tid;
	vec_for_each(tid, &process->tids) {
		const struct thread *thread = find_thread(history, *tid);

		if (!thread->exited && vec_last(&thread->tasks)->space == process->space)
			return *tid;
	}
	return change->tid;
}

static void play_exec(struct history *history, const struct change *change)
{
	s32 caller = find_exec_caller(history, change);
	struct task task = *vec_last(&find_thread(history, caller)->tasks);
	struct process *process = get_process(history, change->pid);

	renew_space(history, process);
	vec_push(&process->tids, change->tid);
	task.since = change->time;
	task.pid = change->pid;
	task.tid = change->tid;
	task.comm = change->name;
	task.space = process->space;
	set_task(history, change->tid, task);
	/* The caller's stream still goes by the old tid. */
	if (caller != change->tid)
		set_task(history, caller, task);
}

static struct image *image_of(struct image_set *images, const struct change *change)
{
	if (change->image)
		return change->image;
	if (images->has_compat_vdso && change->start <= UINT32_MAX &&
	    !strcmp(change->name, VDSO_PATH))
		return image_set_get(images, COMPAT_VDSO_PATH, NULL);
	/* perf appends the symbol that the kernel's address refers to. */
	if (!strncmp(change->name, KERNEL_PATH, strlen(KERNEL_PATH)))
		return image_set_get(images, KERNEL_PATH, NULL);
	return image_set_get(images, change->name, &change->build_id);
}

static void play_map(struct history *history, const struct change *change)
{
	struct address_space *space = &history->kernel;
	struct space *layer;
	struct mapping mapping = {
		.start = change->start,
		.end = change->start + min(change->size, UINT64_MAX - change->start),
		.offset = change->offset,
		.since = change->time,
		.image = image_of(&history->images, change),
	};

	if (change->pid != KERNEL_PID) {
		get_thread(history, change);
		space = get_process(history, change->pid)->space;
	}
	layer = mapping.image->carried ? &space->generated : &space->mapped;
	vec_push(&layer->mappings, mapping);
}

static void play_switch_in(struct history *history, const struct change *change)
{
	struct cpu *cpu = get_or_make(&history->cpus, change->cpu, sizeof(*cpu));

	get_thread(history, change);
	if (!cpu->turns.count || cpu->vacated || vec_last(&cpu->turns)->tid != change->tid)
		vec_push(&cpu->turns, (struct turn){ .since = change->time,
						     .vacated = cpu->vacated ?: change->time,
						     .tid = change->tid });
	cpu->vacated = 0;
}

static void play_switch_out(struct history *history, const struct change *change)
{
	struct cpu *cpu = get_or_make(&history->cpus, change->cpu, sizeof(*cpu));

	/* A thread that was running when the recording began has had no switch in. */
	if (!cpu->turns.count) {
		get_thread(history, change);
		vec_push(&cpu->turns, (struct turn){ .tid = change->tid });
	}
	cpu->vacated = change->time;
}

static void play_exit(struct history *history, const struct change *change)
{
	get_thread(history, change)->exited = true;
	/* A thread's own events are gone before its last switch. */
	play_switch_out(history, change);
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return cmp_int(a->time, b->time) ?: cmp_int(a->order, b->order);
}

static void for_all_layers(struct history *history, void (*act)(struct space *))
{
	act(&history->kernel.mapped);
	act(&history->kernel.generated);
	vec_for_each(space, &history->spaces) {
		act(&(*space)->mapped);
		act(&(*space)->generated);
	}
}

void history_finish(struct history *history)
{
	static void (*const play[])(struct history *, const struct change *) = {
		[CHANGE_FORK] = play_fork,
		[CHANGE_COMM] = play_comm,
		[CHANGE_EXEC] = play_exec,
		[CHANGE_EXIT] = play_exit,
		[CHANGE_MAP] = play_map,
		[CHANGE_SWITCH_IN] = play_switch_in,
		[CHANGE_SWITCH_OUT] = play_switch_out,
	};

	vec_sort(&history->changes, compare_changes);
	vec_for_each(change, &history->changes)
		play[change->kind](history, change);
	vec_free(&history->changes);
	map_for_each(slot, &history->mentioned)
		get_thread(history,
			   &(struct change){ .pid = (s32)slot->value, .tid = (s32)slot->key });

	for_all_layers(history, space_index);
}

void history_free(struct history *history)
{
	map_for_each(slot, &history->threads) {
		vec_free(&((struct thread *)slot->pointer)->tasks);
		free(slot->pointer);
	}
	map_for_each(slot, &history->processes) {
		vec_free(&((struct process *)slot->pointer)->tids);
		free(slot->pointer);
	}
	map_for_each(slot, &history->cpus) {
		vec_free(&((struct cpu *)slot->pointer)->turns);
		free(slot->pointer);
	}
	for_all_layers(history, space_free);
	vec_for_each(space, &history->spaces)
		free(*space);
	map_free(&history->threads);
	map_free(&history->processes);
	map_free(&history->cpus);
	map_free(&history->mentioned);
	vec_free(&history->spaces);
	vec_free(&history->changes);
	intern_free(&history->names);
	image_set_free(&history->images);
}

const struct task *history_task(const struct history *history, s32 tid, u64 time,
				struct period *valid)
{
	const struct thread *thread = find_thread(history, tid);
	size_t next;

	if (!thread)
		return NULL;
	next = vec_upper_bound(&thread->tasks, since, time) ?: 1;
	if (next > 1)
		valid->since = max(valid->since, thread->tasks.items[next - 1].since);
	if (next < thread->tasks.count)
		valid->until = min(valid->until, thread->tasks.items[next].since);
	return &thread->tasks.items[next - 1];
}

const struct task *history_next_exec(const struct history *history, s32 tid, u64 time)
{
	const struct thread *thread = find_thread(history, tid);
	struct period valid = PERIOD_ALWAYS;
	const struct task *now = history_task(history, tid, time, &valid);

	if (!now || now == vec_last(&thread->tasks))
		return NULL;
	return now[1].serial == now->serial && now[1].space != now->space ? now + 1 : NULL;
}

const struct turn *history_turn(const struct history *history, s32 cpu_number, u64 time,
				const struct turn **next)
{
	const struct cpu *cpu = map_get_pointer(&history->cpus, (u32)cpu_number);
	size_t index = cpu ? vec_upper_bound(&cpu->turns, since, time) : 0;

	*next = cpu && index < cpu->turns.count ? &cpu->turns.items[index] : NULL;
	return index ? &cpu->turns.items[index - 1] : NULL;
}

const struct mapping *history_mapping(const struct history *history, const struct task *task,
				      u64 address, u64 time, struct period *valid)
{
	return (task ? address_space_find(task->space, address, time, valid) : NULL) ?:
		       address_space_find(&history->kernel, address, time, valid);
}
