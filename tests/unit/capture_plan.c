// SPDX-License-Identifier: GPL-2.0
/* The choice of layout and of ring sizes, on a made-up machine with 16 CPUs and 16 GiB. */
#include "capture/plan.h"
#include "unit.h"

#define PAGE 4096
#define MIB  (1024 * 1024ULL)

static struct capture_options options;
static struct plan_limits limits;
static struct plan plan;
static struct error err;

static int reset(void **state)
{
	options = (struct capture_options){};
	limits = (struct plan_limits){
		.page_size = PAGE,
		.lockable_bytes = UINT64_MAX,
		.physical_bytes = 16384 * MIB,
		.max_mappings = 65530,
		.cpus.words[0] = 0xffff,
		.threads = 1,
	};
	return 0;
}

static int make(void)
{
	struct event trace = { .unit = &intel_pt_unit };

	return plan_make(&plan, &options, &(event_vec){ &trace, 1 }, &limits, &err);
}

static enum auxtap_layout layout(void)
{
	assert_int_equal(make(), 0);
	return plan.config.layout;
}

static u64 bytes_for_one_writer(void)
{
	u64 pages = 0;

	for (size_t i = 0; i < plan.config.channel_count; i++)
		pages += 1 + plan.config.channels[i].data_pages + plan.config.channels[i].aux_pages;
	return pages * PAGE;
}

static void only_commands_stall_by_default(void **state)
{
	assert_int_equal(layout(), AUXTAP_LAYOUT_PER_THREAD);
	assert_true(plan.config.channels[1].stall_wakeups);

	options.target.kind = TARGET_PROCESSES;
	assert_int_equal(layout(), AUXTAP_LAYOUT_PER_THREAD);
	for (size_t i = 0; i < plan.config.channel_count; i++)
		assert_int_equal(plan.config.channels[i].stall_wakeups, 0);
}

static void many_threads_share_buffers_unless_told(void **state)
{
	options.target.kind = TARGET_PROCESSES;
	limits.threads = 2000;
	assert_int_equal(layout(), AUXTAP_LAYOUT_PER_CPU);

	options.per_cpu = CHOICE_NO;
	assert_int_equal(layout(), AUXTAP_LAYOUT_PER_THREAD);
	assert_in_range(bytes_for_one_writer() * limits.threads, 128 * MIB, 256 * MIB);
}

static void few_mappings_mean_shared_buffers(void **state)
{
	limits.max_mappings = 1000;
	assert_int_equal(layout(), AUXTAP_LAYOUT_PER_CPU);
}

static void shared_buffers_shrink_to_the_lockable_memory(void **state)
{
	limits.lockable_bytes = 8 * MIB;
	assert_int_equal(layout(), AUXTAP_LAYOUT_PER_CPU);
	assert_in_range(bytes_for_one_writer() * 16, 4 * MIB, 8 * MIB);
}

static void a_size_that_was_asked_for_is_kept_or_refused(void **state)
{
	options.aux_bytes = 3 * MIB;
	options.per_cpu = CHOICE_YES;
	limits.lockable_bytes = 8 * MIB;
	assert_int_equal(make(), -EPERM);

	limits.lockable_bytes = strtoull(strstr(err.message, "ulimit -l ") + 10, NULL, 10) * 1024;
	assert_int_equal(make(), 0);
	assert_int_equal(plan.config.channels[1].aux_pages * PAGE, 4 * MIB);
	assert_int_equal(bytes_for_one_writer() * 16, limits.lockable_bytes);
}

static void side_band_records_come_from_every_cpu(void **state)
{
	options.target =
		(struct target){ TARGET_SYSTEM, .on_some_cpus = true, .cpus.words[0] = 0x6 };
	assert_int_equal(layout(), AUXTAP_LAYOUT_PER_CPU);
	assert_int_equal(plan.config.channels[0].cpus->words[0] & 0xffff, 0xffff);
	assert_int_equal(plan.config.channels[1].cpus->words[0], 0x6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(only_commands_stall_by_default, reset),
		cmocka_unit_test_setup(many_threads_share_buffers_unless_told, reset),
		cmocka_unit_test_setup(few_mappings_mean_shared_buffers, reset),
		cmocka_unit_test_setup(shared_buffers_shrink_to_the_lockable_memory, reset),
		cmocka_unit_test_setup(a_size_that_was_asked_for_is_kept_or_refused, reset),
		cmocka_unit_test_setup(side_band_records_come_from_every_cpu, reset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
