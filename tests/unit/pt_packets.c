// SPDX-License-Identifier: GPL-2.0
/* Our reading of PT packets and their timing, beside libipt's. */
#include "decode/pt/clock.h"
#include "decode/pt/packet.h"
#include "perfdata/recording.h"
#include "support/pt_writer.h"
#include "unit.h"

#define NAME(type) [PT_##type] = #type

/* The packets that libipt 2.0 knows. */
static const char *const names[PT_TRIG + 1] = {
	NAME(PAD),
	NAME(TNT),
	NAME(TIP),
	NAME(TIP_PGE),
	NAME(TIP_PGD),
	NAME(FUP),
	NAME(PSB),
	NAME(PSBEND),
	NAME(OVF),
	NAME(TRACESTOP),
	NAME(TSC),
	NAME(TMA),
	NAME(MTC),
	NAME(CYC),
	NAME(CBR),
	NAME(PIP),
	NAME(VMCS),
	NAME(MNT),
	NAME(PTW),
	NAME(EXSTOP),
	NAME(MWAIT),
	NAME(PWRE),
	NAME(PWRX),
	[PT_MODE_EXEC] = "MODE",
	[PT_MODE_TSX] = "MODE",
};

static struct pt_packet read_like_libipt(struct cursor bytes)
{
	struct libipt_packet theirs = libipt_read_packet(bytes);
	struct pt_packet ours;

	assert_true(pt_read_packet(bytes, 0, &ours));
	if (theirs.size < 0) {
		assert_null(names[ours.type]);
		return ours;
	}
	assert_non_null(names[ours.type]);
	assert_string_equal(names[ours.type], theirs.name);
	assert_int_equal(ours.size, theirs.size);
	if (theirs.has_payload)
		assert_int_equal(ours.payload, theirs.payload);
	return ours;
}

static void every_opcode(void **state)
{
	bool seen[ARRAY_SIZE(names)] = {};

	for (unsigned int opcode = 0; opcode <= UINT16_MAX; opcode++) {
		/* The payload suits MNT's third opcode byte and TMA's reserved bits. */
		u8 bytes[PT_MAX_PACKET_SIZE] = { opcode >> 8, opcode, 0x88, 0x34, 0,
						 0x56,	      1,      0x78, 0x9a };
		struct pt_packet packet = read_like_libipt(cursor_over(bytes, sizeof(bytes))), cut;

		seen[packet.type] = true;
		if (packet.size > 1)
			assert_false(pt_read_packet(cursor_over(bytes, packet.size - 1), 0, &cut));
	}
	for (enum pt_packet_type type = 0; type < ARRAY_SIZE(seen); type++)
		assert_int_equal(seen[type], type != PT_PSB && type != PT_BIP);
}

static void ip_forms(void **state)
{
	static const u64 ips[] = { 0x1234,
				   0x12345678,
				   0x7fff12345678,
				   0xffffffff81000000,
				   0xffffffff81001111,
				   0x00ff000012345678,
				   0x400000 };
	struct pt_writer writer = {};
	u64 last_ip = 0;

	for (size_t i = 0; i < ARRAY_SIZE(ips); i++) {
		struct pt_packet packet;

		writer.bytes.count = 0;
		put_ip(&writer, TIP, ips[i]);
		packet = read_like_libipt(written(&writer));
		last_ip = pt_expand_ip(packet.ip_form, packet.payload, last_ip);
		assert_int_equal(last_ip, ips[i]);
	}
	vec_free(&writer.bytes);
}

static u64 count_packets(const char *corpus, const char *name)
{
	__autofree char *path = xasprintf("%s/perfdata/%s", corpus, name);
	struct recording recording;
	struct error err;
	u64 count = 0;

	assert_int_equal(recording_open(&recording, path, NULL, &err), 0);
	vec_for_each(queue, &recording.queues.all) {
		vec_for_each(piece, &(*queue)->pieces) {
			for (struct cursor rest = piece->bytes; rest.left; count++) {
				struct pt_packet packet = read_like_libipt(rest);

				assert_int_not_equal(packet.type, PT_BAD);
				cursor_take(&rest, packet.size);
			}
		}
	}
	recording_close(&recording);
	return count;
}

static void traces_from_real_hardware(void **state)
{
	const char *corpus = getenv("CORPUS");

	if (!corpus || !*corpus)
		skip();
	assert_true(count_packets(corpus, "perf.data.intel_pt-4.14") > 50000);
	assert_true(count_packets(corpus, "perf.data.piped.intel_pt-4.14") > 50000);
}

/* A nanosecond is two TSC ticks, and a crystal tick is a hundred. */
static struct pt_clock clock_with_period(u8 mtc_shift)
{
	return (struct pt_clock){ .timing = { 1000, 512, 10, mtc_shift, 200, 2 } };
}

static void mtcs_count_from_the_tma(void **state)
{
	struct pt_clock clock = clock_with_period(3);

	pt_clock_tsc(&clock, 100000);
	pt_clock_mtc(&clock, 0x55);
	assert_int_equal(clock.time, 1000 + 50000);

	/* 40 TSC ticks past crystal tick 0x7fd, which is 3 before the MTC that wraps to 0. */
	pt_clock_tma(&clock, 40 << 24 | 0x7fd);
	pt_clock_mtc(&clock, 0);
	assert_int_equal(clock.time, 1000 + (100000 - 40 + 300) / 2);
	pt_clock_mtc(&clock, 2);
	assert_int_equal(clock.time, 1000 + (100000 - 40 + 300 + 1600) / 2);
}

static void mtcs_with_bits_that_the_tma_lacks(void **state)
{
	struct pt_clock clock = clock_with_period(9);

	pt_clock_tsc(&clock, 100000);
	pt_clock_tma(&clock, 0x200);
	pt_clock_mtc(&clock, 0x82);
	assert_int_equal(clock.time, 1000 + (100000 + 51200) / 2);
}

static void the_tsc_gets_its_top_byte_back(void **state)
{
	struct pt_clock clock = clock_with_period(3);

	clock.tsc = 3 * BIT(56) + 5;
	pt_clock_tsc(&clock, BIT(56) - 10);
	assert_int_equal(clock.tsc, 3 * BIT(56) - 10);
	pt_clock_tsc(&clock, 20);
	assert_int_equal(clock.tsc, 3 * BIT(56) + 20);
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_opcode),
		cmocka_unit_test(ip_forms),
		cmocka_unit_test(traces_from_real_hardware),
		cmocka_unit_test(mtcs_count_from_the_tma),
		cmocka_unit_test(mtcs_with_bits_that_the_tma_lacks),
		cmocka_unit_test(the_tsc_gets_its_top_byte_back),
	};

	return cmocka_run_group_tests_name("pt_packets", tests, NULL, NULL);
}
