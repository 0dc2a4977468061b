// SPDX-License-Identifier: GPL-2.0
/*
 * Runs random programs on a simulated Arm core that knows what it executed, and checks that OpenCSD
 * and we both get exactly that from its trace.
 */
#include "support/arm_program.h"
#include "support/counting.h"
#include "support/etm_writer.h"
#include "support/opencsd.h"
#include "unit.h"

#define RETURN_STACK_DEPTH 15
#define BASE_32		   0x8000f000
#define MAX_CORES	   5

#define IDR0_USUAL		0x0801cea1
#define IDR0_COMMITS_APART	BIT(29)
#define IDR0_TRANSACTION_NOT_P0 BIT(30)
#define IDR2_USUAL		0x1088
#define IDR2_WAITS_ARE_P0	BIT(31)

struct style {
	bool is_32_bit;
	bool is_etm4;
	u32 configr;
	u32 idr0;
	u32 idr2;
	u32 speculation;
	u32 unseen; /* elements that are uncommitted when the trace begins */
	bool source_addresses;
	bool q_elements;
	bool new_branches;
	/* Indirect calls can pop the return stack, and exceptions can hold a branch's target. */
	bool odd_pops;
	bool no_oracle; /* Debian's OpenCSD gets it wrong */
};

struct machine {
	struct style style;
	u64 seed;
	u64 base;
	struct arm_program program;
	u64 *counts;
	u64 taken;
	u64 pathless;

	struct etm_writer trace;
	size_t next; /* op */
	VEC(size_t) stack;
	size_t straight;   /* instructions since the last P0 element */
	size_t held_atoms; /* N atoms that a source address may yet stand for */
	bool owes_address; /* of @next, as the target of a branch */
};

static bool chance(struct machine *machine, u64 one_in)
{
	return !random_below(&machine->seed, one_in);
}

static u64 address_of(const struct machine *machine, size_t index)
{
	const struct arm_op *op = &machine->program.ops.items[index];

	return machine->base + op->offset + (op->is_thumb ? THUMB : 0);
}

static size_t anywhere(struct machine *machine)
{
	return random_below(&machine->seed, machine->program.ops.count);
}

static bool is_p0(const struct machine *machine, enum arm_op_kind kind)
{
	return kind > ARM_WAIT || (kind == ARM_WAIT && (machine->style.idr2 & IDR2_WAITS_ARE_P0));
}

/* In 32-bit code any branch can have a condition. */
static bool is_taken(struct machine *machine, size_t index)
{
	const struct arm_program *program = &machine->program;
	enum arm_op_kind kind = program->ops.items[index].kind;
	bool can_fall = index + 1 < program->ops.count && index + 1 != program->ops.count / 2;

	if (kind == ARM_CONDITIONAL)
		return chance(machine, 3);
	return kind > ARM_CONDITIONAL && !(!program->is_64_bit && can_fall && chance(machine, 8));
}

/* Where a taken branch goes. Sets @is_implied if the trace need not say. */
static size_t branch(struct machine *machine, size_t index, bool *is_implied)
{
	const struct arm_op *op = &machine->program.ops.items[index];
	bool may_pop = op->kind == ARM_RETURN ||
		       (op->kind == ARM_INDIRECT_CALL && machine->style.odd_pops);
	size_t target = op->kind < ARM_RETURN ? op->target : anywhere(machine);

	*is_implied =
		op->kind < ARM_RETURN && !(machine->style.configr & ETM_CONFIGR_BRANCH_BROADCAST);
	if (may_pop && machine->stack.count && !chance(machine, 10)) {
		target = machine->stack.items[--machine->stack.count];
		*is_implied = machine->style.configr & ETM_CONFIGR_RETURN_STACK;
	}
	if (op->kind != ARM_CALL && op->kind != ARM_INDIRECT_CALL)
		return target;
	if (machine->stack.count == RETURN_STACK_DEPTH)
		memmove(machine->stack.items, machine->stack.items + 1,
			--machine->stack.count * sizeof(size_t));
	vec_push(&machine->stack, index + 1);
	return target;
}

static void put_atom(struct machine *machine, bool taken)
{
	if (machine->style.speculation && chance(machine, 10))
		etm_put_mispredicted_atom(&machine->trace, taken);
	else
		etm_put_atom(&machine->trace, taken);
}

/* Writes what has been put off, so that any element can follow. */
static void catch_up(struct machine *machine)
{
	if (machine->owes_address)
		etm_put_address(&machine->trace, address_of(machine, machine->next));
	machine->owes_address = false;
	for (; machine->held_atoms; machine->held_atoms--)
		put_atom(machine, false);
}

static void put_decision(struct machine *machine, size_t index, bool taken)
{
	bool is_branch = machine->program.ops.items[index].kind >= ARM_CONDITIONAL;

	machine->straight = 0;
	if (is_branch && !taken) {
		machine->held_atoms++;
	} else if (is_branch && machine->style.source_addresses && chance(machine, 2)) {
		machine->held_atoms = 0;
		etm_put_source_address(&machine->trace, address_of(machine, index));
	} else {
		catch_up(machine);
		put_atom(machine, true);
	}
}

/* The handler is traced and is anywhere, or else tracing stops until it returns. */
static void take_exception(struct machine *machine, u8 type)
{
	bool is_target =
		machine->owes_address && chance(machine, 2) &&
		(machine->style.odd_pops || !(machine->style.configr & ETM_CONFIGR_RETURN_STACK));

	machine->owes_address &= !is_target;
	catch_up(machine);
	etm_put_exception(&machine->trace, type, address_of(machine, machine->next), is_target);
	machine->straight = 0;
	if (chance(machine, 2)) {
		machine->next = anywhere(machine);
		etm_put_address(&machine->trace, address_of(machine, machine->next));
	} else {
		machine->stack.count = 0;
		etm_put_trace_on(&machine->trace, address_of(machine, machine->next));
	}
}

static void run_transaction(struct machine *machine)
{
	etm_put_transaction_start(&machine->trace);
	if (chance(machine, 2) || (machine->style.configr & ETM_CONFIGR_RETURN_STACK)) {
		etm_put_transaction_commit(&machine->trace);
		return;
	}
	etm_put_transaction_failure(&machine->trace);
	machine->next = anywhere(machine);
	etm_put_address(&machine->trace, address_of(machine, machine->next));
}

static void execute(struct machine *machine)
{
	size_t index = machine->next;
	const struct arm_op *op = &machine->program.ops.items[index];
	bool taken = is_taken(machine, index), is_implied = true;

	if (machine->owes_address)
		catch_up(machine);
	machine->counts[op->offset]++;
	machine->taken += taken;
	machine->straight++;
	if (is_p0(machine, op->kind))
		put_decision(machine, index, taken);
	machine->next = taken ? branch(machine, index, &is_implied) : index + 1;
	machine->owes_address = !is_implied;
	if (op->kind == ARM_SYSCALL)
		take_exception(machine, EXCEPTION_CALL);
	else if (op->kind == ARM_TRANSACTION && !machine->style.is_etm4)
		run_transaction(machine);
}

/* Runs through @decisions branches under one Q element. Only with one is the path known. */
static void execute_blind(struct machine *machine, size_t decisions)
{
	bool has_path = decisions == 1, is_implied;
	size_t count = 0;

	catch_up(machine);
	for (; decisions; count++) {
		size_t index = machine->next;
		const struct arm_op *op = &machine->program.ops.items[index];

		machine->next =
			is_taken(machine, index) ? branch(machine, index, &is_implied) : index + 1;
		machine->counts[op->offset] += has_path;
		machine->taken += has_path && machine->next != index + 1;
		decisions -= has_path ? is_p0(machine, op->kind) : op->kind >= ARM_CONDITIONAL;
	}
	machine->pathless += has_path ? 0 : count;
	etm_put_q(&machine->trace, count, address_of(machine, machine->next));
}

/* Whatever can come between two instructions. */
static void disturb(struct machine *machine)
{
	struct etm_writer *trace = &machine->trace;

	if (chance(machine, 200))
		take_exception(machine, EXCEPTION_IRQ);
	if (machine->straight)
		return;
	if (chance(machine, 300)) {
		catch_up(machine);
		etm_put_sync(trace, address_of(machine, machine->next));
		machine->stack.count = 0;
	} else if (chance(machine, 30)) {
		etm_put_aside(trace);
	} else if (machine->style.speculation && chance(machine, 20)) {
		catch_up(machine);
		etm_put_cancelled_path(trace);
	} else if (machine->style.speculation && chance(machine, 20)) {
		etm_put_commit(trace, random_below(&machine->seed, trace->uncommitted + 1));
	} else if (machine->style.q_elements && chance(machine, 5)) {
		execute_blind(machine, 1 + random_below(&machine->seed, 3));
	}
}

static struct etm_registers registers_of(const struct style *style)
{
	return (struct etm_registers){
		.configr = style->configr | 1,
		.idr0 = style->idr0 | IDR0_USUAL,
		.idr1 = style->is_etm4 ? 0x4100f440 : 0x4100fff0,
		.idr2 = style->idr2 | IDR2_USUAL,
		.idr8 = style->speculation,
		.is_ete = !style->is_etm4,
	};
}

/* Runs the program on one more core. The caller frees its trace. */
static byte_vec run_core(struct machine *machine, size_t steps)
{
	machine->trace = (struct etm_writer){ registers_of(&machine->style),
					      !machine->style.is_32_bit, machine->seed };
	machine->trace.uncommitted = machine->style.unseen;
	machine->next = machine->stack.count = 0;
	etm_put_sync(&machine->trace, address_of(machine, 0));
	for (size_t step = 0; step < steps; step++) {
		disturb(machine);
		execute(machine);
	}
	take_exception(machine, EXCEPTION_IRQ);
	etm_writer_finish(&machine->trace);
	return machine->trace.bytes;
}

static struct machine machine_new(struct style style, size_t ops, u64 seed)
{
	struct machine machine = { style,
				   seed,
				   style.is_32_bit ? BASE_32 : CODE_BASE,
				   { !style.is_32_bit, style.new_branches } };

	arm_program_make(&machine.program, ops, seed);
	machine.counts = xcalloc(machine.program.code.count, sizeof(*machine.counts));
	return machine;
}

static void machine_free(struct machine *machine)
{
	arm_program_free(&machine->program);
	vec_free(&machine->stack);
	free(machine->counts);
}

static const u8 trace_ids[MAX_CORES] = { 0x10, 0x01, 0x6f, 0x11, 0x2a };

static void describe_cores(struct etm_format *etm, const struct machine *machine, size_t cores)
{
	*etm = (struct etm_format){};
	etm_format_init(etm);
	for (size_t i = 0; i < cores; i++)
		vec_push(&etm->sources, (struct etm_source){ registers_of(&machine->style),
							     .trace_id = trace_ids[i], .cpu = i,
							     .tid = TEST_TID });
}

/* The trace of one core is raw, and that of several is in frames. */
static struct decoding decode(const struct machine *machine, byte_vec trace, size_t cores,
			      size_t piece_size)
{
	struct etm_format etm;
	struct decoding decoding = {
		.format = &etm.format,
		.code = cursor_over(machine->program.code.items, machine->program.code.count),
		.trace = cursor_over(trace.items, trace.count),
		.piece_size = piece_size,
		.base = machine->base,
		.raw = cores == 1,
	};

	describe_cores(&etm, machine, cores);
	decode_and_count(&decoding);
	etm_format_free(&etm);
	decoding.format = NULL;
	return decoding;
}

static void expect_counts(const struct machine *machine, byte_vec trace, size_t cores,
			  size_t piece_size)
{
	struct decoding decoding = decode(machine, trace, cores, piece_size);

	assert_int_equal(flow_stats_errors(&decoding.stats), 0);
	assert_int_equal(decoding.stats.skipped_bytes, 0);
	assert_int_equal(decoding.stats.pathless_instructions, machine->pathless);
	assert_int_equal(decoding.taken, machine->taken);
	assert_memory_equal(decoding.counts, machine->counts, decoding.code.left * sizeof(u64));
	decoding_free(&decoding);
}

struct oracle {
	const struct machine *machine;
	u64 *counts;
};

static ocsd_datapath_resp_t on_element(const void *context, ocsd_trc_index_t index, u8 id,
				       const ocsd_generic_trace_elem *element)
{
	const struct oracle *oracle = context;
	const struct arm_program *program = &oracle->machine->program;
	u64 base = oracle->machine->base;

	if (element->elem_type != OCSD_GEN_TRC_ELEM_INSTR_RANGE)
		return OCSD_RESP_CONT;
	for (size_t i = vec_upper_bound(&program->ops, offset, element->st_addr - base) - 1;
	     i < program->ops.count && base + program->ops.items[i].offset < element->en_addr; i++)
		oracle->counts[program->ops.items[i].offset]++;
	return OCSD_RESP_CONT;
}

static void expect_opencsd_agrees(const struct machine *machine, byte_vec trace, size_t cores)
{
	const byte_vec *code = &machine->program.code;
	__autofree u64 *counts = xcalloc(code->count, sizeof(*counts));
	struct oracle oracle = { machine, counts };
	dcd_tree_handle_t tree;
	struct etm_format etm;

	describe_cores(&etm, machine, cores);
	tree = opencsd_open(&etm, cores == 1);
	ocsd_dt_add_buffer_mem_acc(tree, machine->base, OCSD_MEM_SPACE_ANY, code->items,
				   code->count);
	ocsd_dt_set_gen_elem_outfn(tree, on_element, &oracle);
	assert_true(opencsd_feed(tree, cursor_over(trace.items, trace.count)));
	opencsd_finish(tree);
	ocsd_destroy_dcd_tree(tree);
	etm_format_free(&etm);
	assert_memory_equal(counts, machine->counts, code->count * sizeof(u64));
}

static byte_vec run_cores(struct machine *machine, size_t cores, size_t steps, size_t longest_turn)
{
	byte_vec streams[MAX_CORES] = {}, frames;

	for (size_t i = 0; i < cores; i++)
		streams[i] = run_core(machine, steps);
	if (cores == 1)
		return streams[0];
	frames = etm_format_frames(streams, trace_ids, cores, longest_turn);
	for (size_t i = 0; i < cores; i++)
		vec_free(&streams[i]);
	return frames;
}

/* Turns of one byte change the ID as often as a frame can. */
static void check_style(struct style style)
{
	for (u64 seed = 1; seed <= 12; seed++) {
		struct machine machine = machine_new(style, 20 << seed / 2, seed);
		size_t cores = seed % 2 ? 1 : MAX_CORES;
		byte_vec trace = run_cores(&machine, cores, 40000 / cores, BIT(seed) / 4);

		expect_counts(&machine, trace, cores, 0);
		expect_counts(&machine, trace, cores, seed * seed);
		if (!style.no_oracle)
			expect_opencsd_agrees(&machine, trace, cores);
		vec_free(&trace);
		machine_free(&machine);
	}
}

static void check_all_sets(struct style style)
{
	check_style(style);
	style.is_32_bit = true;
	check_style(style);
}

static void atoms_addresses_and_exceptions(void **state)
{
	check_all_sets((struct style){ .is_etm4 = true });
	check_all_sets((struct style){ .idr2 = IDR2_WAITS_ARE_P0 });
}

static void new_branches(void **state)
{
	check_style((struct style){ .new_branches = true, .no_oracle = true });
}

static void return_stack(void **state)
{
	check_all_sets((struct style){ .configr = ETM_CONFIGR_RETURN_STACK });
	check_all_sets((struct style){
		.configr = ETM_CONFIGR_RETURN_STACK, .odd_pops = true, .no_oracle = true });
}

static void branch_broadcast(void **state)
{
	check_all_sets((struct style){ .configr = ETM_CONFIGR_BRANCH_BROADCAST });
}

static void cycle_counts(void **state)
{
	check_all_sets(
		(struct style){ .configr = ETM_CONFIGR_CYCLE_COUNTS, .idr0 = IDR0_COMMITS_APART });
}

/* OpenCSD does not pop the return stack before a source address. */
static void source_addresses(void **state)
{
	check_all_sets((struct style){ .source_addresses = true });
	check_all_sets((struct style){
		.source_addresses = true, .configr = ETM_CONFIGR_RETURN_STACK, .no_oracle = true });
}

static void q_elements(void **state)
{
	check_all_sets((struct style){ .q_elements = true });
}

static void speculation(void **state)
{
	check_all_sets((struct style){ .speculation = 8 });
	check_all_sets((struct style){
		.speculation = 200, .configr = ETM_CONFIGR_RETURN_STACK, .no_oracle = true });
	check_all_sets((struct style){
		.speculation = 8, .idr0 = IDR0_TRANSACTION_NOT_P0, .source_addresses = true });
	check_all_sets((struct style){ .speculation = 8, .q_elements = true, .no_oracle = true });
}

static void uncommitted_at_the_first_sync(void **state)
{
	check_all_sets((struct style){ .speculation = 30, .unseen = 20, .no_oracle = true });
}

static void commits_in_cycle_counts(void **state)
{
	check_all_sets((struct style){
		.speculation = 30, .configr = ETM_CONFIGR_CYCLE_COUNTS, .no_oracle = true });
}

/* The kernel marks the place with four sync words. The packet before it would swallow an A-sync. */
static void a_wrap_cuts_a_packet(void **state)
{
	struct machine machine = machine_new((struct style){}, 100, 1);
	struct decoding decoding;
	byte_vec trace = {};

	for (int lap = 0; lap < 2; lap++) {
		byte_vec stream = run_core(&machine, 1000), frames;

		vec_push(&stream, 0x9d);
		frames = etm_format_frames(&stream, trace_ids, 1, 1);
		bytes_put(&trace, frames.items, frames.count);
		for (int word = 0; word < 4; word++)
			bytes_put_u32(&trace, 0x7fffffff);
		vec_free(&frames);
		vec_free(&stream);
	}
	decoding = decode(&machine, trace, 2, 0);
	assert_int_equal(flow_stats_errors(&decoding.stats), 0);
	assert_int_equal(decoding.stats.skipped_bytes, 2);
	assert_memory_equal(decoding.counts, machine.counts, decoding.code.left * sizeof(u64));
	decoding_free(&decoding);
	vec_free(&trace);
	machine_free(&machine);
}

static void an_overflow_drops_what_is_uncommitted(void **state)
{
	static const u8 atoms_and_overflow[] = { 0xff, 0xff, 0x00, 0x05 };
	struct machine machine = machine_new((struct style){ .speculation = 8 }, 100, 1);
	byte_vec trace = run_core(&machine, 1000), rest = run_core(&machine, 1000);
	struct decoding decoding;

	bytes_put(&trace, atoms_and_overflow, sizeof(atoms_and_overflow));
	bytes_put(&trace, rest.items, rest.count);
	decoding = decode(&machine, trace, 1, 0);
	assert_int_equal(flow_stats_errors(&decoding.stats), 0);
	assert_int_equal(decoding.stats.overflows, 1);
	assert_memory_equal(decoding.counts, machine.counts, decoding.code.left * sizeof(u64));
	decoding_free(&decoding);
	vec_free(&trace);
	vec_free(&rest);
	machine_free(&machine);
}

/* Long enough for the sources to take turns on the flow, and for the memo to grow and evict. */
static void long_traces(void **state)
{
	for (size_t cores = 1; cores <= 3; cores += 2) {
		struct machine machine = machine_new(
			(struct style){ .configr = cores > 1 ? ETM_CONFIGR_RETURN_STACK : 0 },
			50000, 1);
		byte_vec trace = run_cores(&machine, cores, 6000000 / cores, 100);

		assert_true(trace.count > 1 << 20);
		expect_counts(&machine, trace, cores, 100003);
		vec_free(&trace);
		machine_free(&machine);
	}
}

/* A damaged byte costs at most the way to the next sync point. */
static void damage_is_passed_over(void **state)
{
	for (u64 seed = 1; seed <= 16; seed++) {
		struct machine machine = machine_new((struct style){ .is_32_bit = seed & 1,
								     .speculation = seed & 8,
								     .source_addresses = true,
								     .q_elements = seed & 4 },
						     1000, seed);
		size_t cores = 1 + (seed & 2);
		byte_vec trace = run_cores(&machine, cores, 300000 / cores, 100);
		struct decoding decoding;

		for (int i = 0; i < 100; i++)
			trace.items[random_below(&machine.seed, trace.count)] =
				random_below(&machine.seed, 256);
		decoding = decode(&machine, trace, cores, 0);
		assert_in_range(flow_stats_errors(&decoding.stats), 10, 5000);
		assert_in_range(decoding.taken, machine.taken * 3 / 4, machine.taken * 101 / 100);
		decoding_free(&decoding);
		vec_free(&trace);
		machine_free(&machine);
	}
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(atoms_addresses_and_exceptions),
		cmocka_unit_test(new_branches),
		cmocka_unit_test(return_stack),
		cmocka_unit_test(branch_broadcast),
		cmocka_unit_test(cycle_counts),
		cmocka_unit_test(source_addresses),
		cmocka_unit_test(q_elements),
		cmocka_unit_test(speculation),
		cmocka_unit_test(uncommitted_at_the_first_sync),
		cmocka_unit_test(commits_in_cycle_counts),
		cmocka_unit_test(a_wrap_cuts_a_packet),
		cmocka_unit_test(an_overflow_drops_what_is_uncommitted),
		cmocka_unit_test(long_traces),
		cmocka_unit_test(damage_is_passed_over),
	};

	return cmocka_run_group_tests_name("etm_random", tests, NULL, NULL);
}
