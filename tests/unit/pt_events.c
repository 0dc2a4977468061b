// SPDX-License-Identifier: GPL-2.0
/* Short traces for what the QEMU model and the random programs do not produce. */
#include "decode/pt/pt.h"
#include "support/counting.h"
#include "support/pt_writer.h"
#include "unit.h"

#define AT(offset) (CODE_BASE + (offset))

/* Most cases run on this. */
static const char program[] = "\x90"	 /* 0: nop */
			      "\x74\x02" /* 1: je 5 */
			      "\x90"	 /* 3: nop */
			      "\x90"	 /* 4: nop */
			      "\xeb\x01" /* 5: jmp 8 */
			      "\x90"	 /* 7: nop */
			      "\x90"	 /* 8: nop */
			      "\xff\xe0" /* 9: jmp *%rax */
			      "\x0f\x05" /* 11: syscall */
			      "\xc3";	 /* 13: ret */

struct script {
	struct pt_writer trace;
	struct pt_format pt;
	struct decoding decoding;
};

static int set_up(void **state)
{
	struct script *script = *state = xcalloc(1, sizeof(*script));

	pt_format_init(&script->pt);
	script->decoding.format = &script->pt.format;
	script->decoding.code = cursor_over(program, sizeof(program) - 1);
	return 0;
}

static int tear_down(void **state)
{
	struct script *script = *state;

	decoding_free(&script->decoding);
	vec_free(&script->trace.bytes);
	free(script);
	return 0;
}

#define use_code(script, bytes) ((script)->decoding.code = cursor_over(bytes, sizeof(bytes) - 1))

/* @counts has a character for each byte of code: how often an instruction there ran, or '.'. */
static void expect(struct script *script, const char *counts, enum flow_error error)
{
	struct decoding *decoding = &script->decoding;
	__autofree char *found = xcalloc(decoding->code.left + 1, 1);

	decoding->trace = written(&script->trace);
	decode_and_count(decoding);
	for (size_t i = 0; i < decoding->code.left; i++)
		found[i] = decoding->counts[i] ? '0' + min(decoding->counts[i], 9) : '.';
	assert_string_equal(found, counts);
	assert_int_equal(flow_stats_errors(&decoding->stats), !!error);
	assert_int_equal(decoding->stats.errors[error], !!error);
}

static struct pt_writer *start_at(struct script *script, u64 offset)
{
	put_psb(&script->trace, AT(offset));
	return &script->trace;
}

static void stop_at(struct pt_writer *trace, u64 offset)
{
	put_ip(trace, FUP, AT(offset));
	put_ip(trace, PGD, NO_IP);
}

/* Ends a case with an error: the nops at 3 and 4 show that decoding has resumed. */
static void resume(struct script *script)
{
	stop_at(start_at(script, 3), 5);
}

static void nothing_is_counted_past_the_last_packet(void **state)
{
	put_tnt(start_at(*state, 0), 0, 1);
	expect(*state, "11............", FLOW_OK);
}

static void overflow_resumes_at_a_fup(void **state)
{
	struct script *script = *state;
	struct pt_writer *trace = start_at(script, 0);

	put_tnt(trace, 0, 1);
	put_overflow(trace);
	put_ip(trace, FUP, AT(7));
	stop_at(trace, 9);
	expect(script, "11.....11.....", FLOW_OK);
	assert_int_equal(script->decoding.stats.overflows, 1);
}

static void overflow_forgets_the_return_stack(void **state)
{
	struct pt_writer *trace = start_at(*state, 0);

	use_code((struct script *)*state,
		 "\xe8\x01\0\0\0\x90\x74\x00\xc3"); /* call 6; nop; je 8; ret */
	put_tnt(trace, 0, 1);
	put_overflow(trace);
	put_ip(trace, FUP, AT(8));
	put_tnt(trace, 3, 2);
	expect(*state, "1.....1.1", FLOW_MISMATCH);
}

static void overflow_errata(void **state)
{
	struct script *script = *state;
	struct pt_writer *trace = start_at(script, 0);

	put_overflow(trace); /* APL11 */
	put_ip(trace, PGD, NO_IP);
	put_overflow(trace); /* APL12 */
	put_ip(trace, FUP, AT(0));
	put_ip(trace, PGE, AT(3));
	stop_at(trace, 4);
	put_literal(trace, "\x0f"); /* SKD007: the first byte of a longer CYC */
	put_overflow(trace);
	put_tnt(trace, 1, 1); /* SKD010 */
	put_ip(trace, TIP, AT(7));
	stop_at(trace, 8);
	expect(script, "...1...1......", FLOW_OK);
	assert_int_equal(script->decoding.stats.overflows, 3);
}

static void psb_may_claim_too_early_that_tracing_is_on(void **state)
{
	struct pt_writer *trace = start_at(*state, 3); /* BDM70 */

	put_ip(trace, PGE, AT(3));
	stop_at(trace, 5);
	expect(*state, "...11.........", FLOW_OK);
}

static void transactions(void **state)
{
	struct pt_writer *trace = start_at(*state, 3);

	put_transaction(trace, true, false);
	put_ip(trace, FUP, AT(4));
	put_ip(trace, TIP, AT(3));
	put_transaction(trace, false, true);
	put_ip(trace, FUP, AT(4));
	put_ip(trace, TIP, AT(7));
	put_transaction(trace, false, true); /* BDM64: not where the flow is */
	put_ip(trace, FUP, AT(1));
	put_ip(trace, TIP, AT(0));
	stop_at(trace, 1);
	expect(*state, "1..211..11....", FLOW_OK);
}

static void a_claimed_fup_is_no_interrupt(void **state)
{
	static const struct {
		const char *bytes;
		size_t size;
	} claimants[] = {
		{ "\x02\x92....", 6 },			      /* PTW */
		{ "\x02\xb2........", 10 },		      /* PTW */
		{ "\x02\xc2........\x02\x22..\x02\xe2", 16 }, /* MWAIT, PWRE, EXSTOP */
		{ "\x02\x53.........\x02\x13\x87.", 15 },     /* EVD, CFE */
		{ "\x02\x63\x84\x0c....\x14....\x02\xb3",
		  15 },		      /* BBP, two BIPs that look like TNTs, BEP */
		{ "\xd9\xc0...", 5 }, /* TRIG */
		{ "\x99\x05", 2 },    /* MODE.Exec, for a change of the interrupt flag */
	};
	struct pt_writer *trace = start_at(*state, 8);

	for (size_t i = 0; i < ARRAY_SIZE(claimants); i++) {
		put_bytes(trace, claimants[i].bytes, claimants[i].size);
		put_ip(trace, FUP, AT(8));
		put_ip(trace, TIP, AT(8));
	}
	expect(*state, "........77....", FLOW_OK);
}

static void paging_packets_can_precede_an_interrupts_target(void **state)
{
	struct pt_writer *trace = start_at(*state, 3);

	put_ip(trace, FUP, AT(4));
	put_literal(trace, "\x02\x43......\x02\xc8.....");
	put_ip(trace, TIP, AT(11));
	put_ip(trace, PGD, NO_IP);
	put_literal(trace, "\x02\x83\x02\xa2.....");
	expect(*state, "...1.......1..", FLOW_OK);
}

static void leaving_a_filter(void **state)
{
	struct script *script = *state;
	struct pt_writer *trace = start_at(script, 0);

	put_ip(trace, PGD, AT(3)); /* by not branching */
	put_ip(trace, PGE, AT(4));
	put_ip(trace, PGD, AT(8)); /* by a direct branch */
	put_ip(trace, PGE, AT(9));
	put_ip(trace, PGD, 0x1000); /* by an indirect one */
	expect(script, "11..11...1....", FLOW_OK);
	assert_int_equal(script->decoding.taken, 2);
}

static void leaving_a_filter_without_a_target(void **state)
{
	struct script *script = *state;

	script->pt.filtered = true; /* SKL014 */
	put_ip(start_at(script, 4), PGD, NO_IP);
	expect(script, "....11........", FLOW_OK);
}

static void leaving_by_a_cr3_write_or_a_vm_entry(void **state)
{
	struct pt_writer *trace = start_at(*state, 0);

	use_code((struct script *)*state,
		 "\x0f\x22\xd8\x90\x0f\x01\xc2"); /* mov %rax, %cr3; nop; vmlaunch */
	put_ip(trace, PGD, NO_IP);
	put_ip(trace, PGE, AT(4));
	stop_at(trace, 4); /* SKD022 */
	expect(*state, "1...1..", FLOW_OK);
}

static void the_same_bytes_in_two_modes(void **state)
{
	struct pt_writer *trace = start_at(*state, 0);

	use_code((struct script *)*state,
		 "\x48\x90\xcb"); /* rex.W nop, or dec %eax; nop. Then lret */
	put_mode(trace, 32);
	put_ip(trace, TIP, AT(0));
	put_ip(trace, PGD, NO_IP);
	expect(*state, "212", FLOW_OK);
}

static void a_call_to_the_next_instruction_is_not_returned_to(void **state)
{
	struct pt_writer *trace = start_at(*state, 0);

	/* call 6; nop; call 11; pop %rax; ret */
	use_code((struct script *)*state, "\xe8\x01\0\0\0\x90\xe8\0\0\0\0\x58\xc3");
	put_tnt(trace, 1, 1);
	stop_at(trace, 6);
	expect(*state, "1....11....11", FLOW_OK);
}

static void a_jump_to_nowhere_that_faults_is_no_error(void **state)
{
	struct pt_writer *trace = start_at(*state, 9);

	put_ip(trace, TIP, 0);
	put_ip(trace, FUP, 0);
	put_ip(trace, PGD, NO_IP);
	expect(*state, ".........1....", FLOW_OK);
}

static void unmapped_code(void **state)
{
	struct script *script = *state;
	struct pt_writer *trace = start_at(script, 9);

	put_ip(trace, TIP, 0x1234);
	put_tnt(trace, 1, 1);
	put_tnt(trace, 1, 1);
	resume(script);
	expect(script, "...11....1....", FLOW_UNMAPPED);
	assert_int_equal(script->decoding.stats.lowest_unmapped, 0x1234);
}

static void a_target_where_a_decision_is_due(void **state)
{
	put_ip(start_at(*state, 1), TIP, AT(0));
	resume(*state);
	expect(*state, "...11.........", FLOW_MISMATCH);
}

static void a_return_that_is_not_taken(void **state)
{
	put_tnt(start_at(*state, 13), 0, 1);
	resume(*state);
	expect(*state, "...11.........", FLOW_MISMATCH);
}

static void an_interrupt_inside_an_instruction(void **state)
{
	stop_at(start_at(*state, 5), 6);
	resume(*state);
	expect(*state, "...11.........", FLOW_MISMATCH);
}

static void a_bad_packet(void **state)
{
	put_literal(start_at(*state, 0), "\x02\x04");
	resume(*state);
	expect(*state, "...11.........", FLOW_BAD_PACKET);
}

static void a_bad_instruction(void **state)
{
	use_code((struct script *)*state, "\x90\x06\x90\x90\x90\xc3");
	put_tnt(start_at(*state, 0), 1, 1);
	resume(*state);
	expect(*state, "1..11.", FLOW_BAD_INSTRUCTION);
}

static void a_decision_that_endless_recursion_never_reaches(void **state)
{
	use_code((struct script *)*state, "\xe8\xfb\xff\xff\xff"); /* call 0 */
	put_tnt(start_at(*state, 0), 1, 1);
	expect(*state, "3....", FLOW_MISMATCH);
}

static void a_gap_resumes_at_the_next_psb(void **state)
{
	struct script *script = *state;
	struct pt_writer *trace = start_at(script, 0);

	put_tnt(trace, 0, 1);
	put_literal(trace, "\x2d."); /* a TIP that the gap has cut */
	script->decoding.gap_at = trace->bytes.count;
	put_tnt(trace, 1, 1);
	resume(script);
	expect(script, "11.11.........", FLOW_OK);
	assert_int_equal(script->decoding.stats.skipped_bytes, 3);
}

static void a_psb_after_bytes_that_look_like_one(void **state)
{
	put_literal(&((struct script *)*state)->trace, "\x02\x82\x02\x82");
	resume(*state);
	expect(*state, "...11.........", FLOW_OK);
}

#define scripted(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	static const struct CMUnitTest tests[] = {
		scripted(nothing_is_counted_past_the_last_packet),
		scripted(overflow_resumes_at_a_fup),
		scripted(overflow_forgets_the_return_stack),
		scripted(overflow_errata),
		scripted(psb_may_claim_too_early_that_tracing_is_on),
		scripted(transactions),
		scripted(a_claimed_fup_is_no_interrupt),
		scripted(paging_packets_can_precede_an_interrupts_target),
		scripted(leaving_a_filter),
		scripted(leaving_a_filter_without_a_target),
		scripted(leaving_by_a_cr3_write_or_a_vm_entry),
		scripted(the_same_bytes_in_two_modes),
		scripted(a_call_to_the_next_instruction_is_not_returned_to),
		scripted(a_jump_to_nowhere_that_faults_is_no_error),
		scripted(unmapped_code),
		scripted(a_target_where_a_decision_is_due),
		scripted(a_return_that_is_not_taken),
		scripted(an_interrupt_inside_an_instruction),
		scripted(a_bad_packet),
		scripted(a_bad_instruction),
		scripted(a_decision_that_endless_recursion_never_reaches),
		scripted(a_gap_resumes_at_the_next_psb),
		scripted(a_psb_after_bytes_that_look_like_one),
	};

	return cmocka_run_group_tests_name("pt_events", tests, NULL, NULL);
}
