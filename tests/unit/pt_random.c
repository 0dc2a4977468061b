// SPDX-License-Identifier: GPL-2.0
/*
 * Runs random programs on a simulated processor that knows what it executed, and checks that libipt
 * and we both get exactly that from its trace.
 */
#include "decode/pt/pt.h"
#include "support/counting.h"
#include "support/pt_writer.h"
#include "unit.h"

#define RETURN_STACK_DEPTH 64

enum op_kind {
	OP_PLAIN,
	OP_LONG,
	OP_CONDITIONAL,
	OP_JUMP,
	OP_CALL,
	OP_INDIRECT_JUMP,
	OP_INDIRECT_CALL,
	OP_RETURN,
	OP_SYSCALL,
	OP_KINDS
};

static const struct {
	const char *bytes;
	u8 size;
	u8 weight;
	bool is_direct; /* it ends in a 32-bit displacement */
} encodings[OP_KINDS] = {
	[OP_PLAIN] = { "\x90", 1, 30 },
	[OP_LONG] = { "\x48\xb8\xc3\xc3\xc3\xc3\xc3\xc3\xc3\xc3", 10, 20 },
	[OP_CONDITIONAL] = { "\x0f\x84....", 6, 20, true },
	[OP_JUMP] = { "\xe9....", 5, 4, true },
	[OP_CALL] = { "\xe8....", 5, 10, true },
	[OP_INDIRECT_JUMP] = { "\xff\xe0", 2, 2 },
	[OP_INDIRECT_CALL] = { "\xff\xd0", 2, 3 },
	[OP_RETURN] = { "\xc3", 1, 10 },
	[OP_SYSCALL] = { "\x0f\x05", 2, 1 },
};

struct op {
	enum op_kind kind;
	size_t offset;
	size_t target;
};

struct style {
	size_t ops;
	size_t steps;
	unsigned int tnt_size; /* 6, or up to 47 for long packets */
	bool compresses_returns;
	bool defers_targets;
};

struct machine {
	struct style style;
	u64 seed;
	VEC(struct op) ops;
	VEC(u8) code;
	struct pt_writer trace;
	u64 *counts;
	u64 taken;

	VEC(size_t) stack; /* the calls that a return can be compressed for */
	u64 decisions;
	unsigned int decision_count;
	VEC(u64) deferred;
};

static enum op_kind random_kind(struct machine *machine)
{
	enum op_kind kind = 0;

	for (s64 left = random_below(&machine->seed, 100); (left -= encodings[kind].weight) >= 0;)
		kind++;
	return kind;
}

/* Jumps and calls go forward, so that the program has no loop without a decision. */
static void link_op(struct machine *machine, size_t index)
{
	struct op *op = &machine->ops.items[index];
	size_t count = machine->ops.count, end = op->offset + encodings[op->kind].size;
	s32 displacement;

	if (op->kind == OP_CONDITIONAL)
		op->target = random_below(&machine->seed, count);
	else
		op->target = index + 2 + random_below(&machine->seed, count - index - 2);
	displacement = machine->ops.items[op->target].offset - end;
	memcpy(machine->code.items + end - sizeof(displacement), &displacement,
	       sizeof(displacement));
}

static void make_program(struct machine *machine)
{
	for (size_t i = 0; i < machine->style.ops; i++) {
		enum op_kind kind = i + 3 < machine->style.ops ? random_kind(machine) : OP_RETURN;

		vec_push(&machine->ops, (struct op){ kind, machine->code.count });
		vec_append(&machine->code, encodings[kind].bytes, encodings[kind].size);
	}
	for (size_t i = 0; i < machine->ops.count; i++)
		if (encodings[machine->ops.items[i].kind].is_direct)
			link_op(machine, i);
	machine->counts = xcalloc(machine->code.count, sizeof(*machine->counts));
}

static u64 address_of(const struct machine *machine, size_t index)
{
	return CODE_BASE + machine->ops.items[index].offset;
}

static void flush(struct machine *machine)
{
	if (machine->decision_count)
		put_tnt(&machine->trace, machine->decisions, machine->decision_count);
	vec_for_each(target, &machine->deferred)
		put_ip(&machine->trace, TIP, *target);
	machine->decision_count = machine->deferred.count = 0;
}

static void decide(struct machine *machine, bool taken)
{
	machine->decisions = machine->decisions << 1 | taken;
	if (++machine->decision_count == machine->style.tnt_size)
		flush(machine);
}

static size_t go_anywhere(struct machine *machine, bool may_defer)
{
	size_t target = random_below(&machine->seed, machine->ops.count);

	vec_push(&machine->deferred, address_of(machine, target));
	if (!may_defer || !machine->style.defers_targets || !machine->decision_count)
		flush(machine);
	return target;
}

static size_t do_return(struct machine *machine)
{
	if (machine->stack.count && machine->style.compresses_returns) {
		decide(machine, true);
		return machine->stack.items[--machine->stack.count];
	}
	return go_anywhere(machine, false);
}

static void do_call(struct machine *machine, size_t index)
{
	if (machine->stack.count == RETURN_STACK_DEPTH)
		memmove(machine->stack.items, machine->stack.items + 1,
			--machine->stack.count * sizeof(size_t));
	vec_push(&machine->stack, index + 1);
}

static size_t execute(struct machine *machine, size_t index)
{
	const struct op *op = &machine->ops.items[index];
	bool taken = op->kind > OP_CONDITIONAL ||
		     (op->kind == OP_CONDITIONAL && !random_below(&machine->seed, 3));

	machine->counts[op->offset]++;
	machine->taken += taken;
	if (op->kind == OP_CALL || op->kind == OP_INDIRECT_CALL)
		do_call(machine, index);
	switch (op->kind) {
	case OP_CONDITIONAL:
		decide(machine, taken);
		break;
	case OP_INDIRECT_JUMP:
	case OP_INDIRECT_CALL:
		return go_anywhere(machine, true);
	case OP_RETURN:
		return do_return(machine);
	case OP_SYSCALL:
		flush(machine);
		put_ip(&machine->trace, PGD, NO_IP);
		put_ip(&machine->trace, PGE, address_of(machine, index + 1));
		return index + 1;
	default:
		break;
	}
	return taken ? op->target : index + 1;
}

static void stop_at(struct machine *machine, size_t index)
{
	flush(machine);
	put_ip(&machine->trace, FUP, address_of(machine, index));
}

/* Whatever can come between two instructions. Returns the next one. */
static size_t disturb(struct machine *machine, size_t index)
{
	u64 chance = random_below(&machine->seed, 2000);

	if (chance < 4) {
		stop_at(machine, index);
		put_ip(&machine->trace, PGD, NO_IP);
		put_ip(&machine->trace, PGE, address_of(machine, index));
	} else if (chance < 6) {
		stop_at(machine, index);
		return go_anywhere(machine, false);
	} else if (chance < 7) {
		flush(machine);
		put_psb(&machine->trace, address_of(machine, index));
		machine->stack.count = 0;
	} else if (chance < 80) {
		put_aside(&machine->trace, random_below(&machine->seed, BIT(40)));
	}
	return index;
}

static void run_program(struct machine *machine)
{
	size_t index = 0;

	put_psb(&machine->trace, NO_IP);
	put_ip(&machine->trace, PGE, CODE_BASE);
	for (size_t step = 0; step < machine->style.steps; step++)
		index = execute(machine, disturb(machine, index));
	stop_at(machine, index);
	put_ip(&machine->trace, PGD, NO_IP);
}

static void expect_counts(const struct machine *machine, size_t threads, size_t piece_size)
{
	struct pt_format pt;
	struct decoding decoding = { &pt.format,
				     cursor_over(machine->code.items, machine->code.count),
				     written(&machine->trace), threads, piece_size };

	pt_format_init(&pt);
	decode_and_count(&decoding);
	assert_int_equal(flow_stats_errors(&decoding.stats), 0);
	assert_int_equal(decoding.stats.skipped_bytes, 0);
	assert_int_equal(decoding.taken, machine->taken);
	assert_memory_equal(decoding.counts, machine->counts, machine->code.count * sizeof(u64));
	decoding_free(&decoding);
}

static void expect_libipt_agrees(const struct machine *machine)
{
	__autofree u64 *counts = xcalloc(machine->code.count, sizeof(*counts));

	assert_int_equal(libipt_count(written(&machine->trace),
				      cursor_over(machine->code.items, machine->code.count),
				      CODE_BASE, counts),
			 0);
	assert_memory_equal(counts, machine->counts, machine->code.count * sizeof(u64));
}

static struct machine simulate(struct style style, u64 seed)
{
	struct machine machine = { style, seed };

	make_program(&machine);
	run_program(&machine);
	return machine;
}

static void machine_free(struct machine *machine)
{
	vec_free(&machine->ops);
	vec_free(&machine->code);
	vec_free(&machine->trace.bytes);
	vec_free(&machine->stack);
	vec_free(&machine->deferred);
	free(machine->counts);
}

static void check_style(struct style style)
{
	for (u64 seed = 1; seed <= 12; seed++) {
		struct machine machine;

		style.ops = 20 << seed / 2;
		style.steps = 30000;
		machine = simulate(style, seed);
		expect_libipt_agrees(&machine);
		expect_counts(&machine, 1, 0);
		expect_counts(&machine, 1, seed * seed);
		machine_free(&machine);
	}
}

static void compressed_returns(void **state)
{
	check_style((struct style){ .tnt_size = 6, .compresses_returns = true });
}

static void uncompressed_returns(void **state)
{
	check_style((struct style){ .tnt_size = 6 });
}

static void long_tnts(void **state)
{
	check_style((struct style){ .tnt_size = 47, .compresses_returns = true });
}

static void deferred_targets(void **state)
{
	check_style((struct style){
		.tnt_size = 6, .compresses_returns = true, .defers_targets = true });
	check_style((struct style){
		.tnt_size = 47, .compresses_returns = true, .defers_targets = true });
}

/* Long enough to be cut into jobs, and varied enough to make the memo grow and evict. */
static const struct style long_style = { 50000, 12000000, 6, true };

static void long_trace_on_several_threads(void **state)
{
	struct machine machine = simulate(long_style, 1);

	assert_true(machine.trace.bytes.count > 4 << 20);
	expect_counts(&machine, 1, 0);
	expect_counts(&machine, 4, 100003);
	machine_free(&machine);
}

static void damaged_trace_is_the_same_on_any_threads(void **state)
{
	struct machine machine = simulate(long_style, 2);
	struct pt_format pt;
	struct decoding one = { &pt.format, cursor_over(machine.code.items, machine.code.count),
				written(&machine.trace) };
	struct decoding four = one;

	for (int i = 0; i < 2000; i++)
		machine.trace.bytes.items[random_below(&machine.seed, one.trace.left)] =
			random_below(&machine.seed, 256);
	pt_format_init(&pt);
	four.threads = 4;
	decode_and_count(&one);
	decode_and_count(&four);
	assert_in_range(flow_stats_errors(&one.stats), 500, 4000);
	assert_in_range(one.taken, machine.taken / 2, machine.taken);
	assert_memory_equal(one.stats.errors, four.stats.errors, sizeof(one.stats.errors));
	assert_memory_equal(one.counts, four.counts, machine.code.count * sizeof(u64));
	decoding_free(&one);
	decoding_free(&four);
	machine_free(&machine);
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(compressed_returns),
		cmocka_unit_test(uncompressed_returns),
		cmocka_unit_test(long_tnts),
		cmocka_unit_test(deferred_targets),
		cmocka_unit_test(long_trace_on_several_threads),
		cmocka_unit_test(damaged_trace_is_the_same_on_any_threads),
	};

	return cmocka_run_group_tests_name("pt_random", tests, NULL, NULL);
}
