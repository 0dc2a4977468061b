// SPDX-License-Identifier: GPL-2.0
/* perf's event syntax, against the sysfs of a made-up hybrid processor. */
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "capture/event.h"
#include "unit.h"

static char devices[] = "/tmp/auxtap-sysfs-XXXXXX";
static event_vec events;
static struct error err;

static const char *const files[][2] = {
	{ "cpu_core/type", "4" },
	{ "cpu_core/cpus", "0-3" },
	{ "cpu_core/format/event", "config:0-7,32-35" },
	{ "cpu_core/format/umask", "config:8-15" },
	{ "cpu_core/format/ldlat", "config1:0-15" },
	{ "cpu_core/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3" },
	{ "cpu_atom/type", "10" },
	{ "cpu_atom/cpus", "4-7,9" },
	{ "intel_pt/type", "11" },
	{ "intel_pt/format/pt", "config:0" },
	{ "intel_pt/format/cyc", "config:1" },
	{ "intel_pt/format/mtc", "config:9" },
	{ "intel_pt/format/tsc", "config:10" },
	{ "intel_pt/format/noretcomp", "config:11" },
	{ "intel_pt/format/branch", "config:13" },
	{ "intel_pt/format/mtc_period", "config:14-17" },
	{ "intel_pt/format/psb_period", "config:24-27" },
	{ "intel_pt/caps/mtc", "1" },
	{ "intel_pt/caps/mtc_periods", "249" },
	{ "intel_pt/caps/psb_cyc", "1" },
	{ "intel_pt/caps/psb_periods", "3f" },
};

/* What perf record chooses on a unit with those capabilities. */
#define DEFAULT_PT_CONFIG 0x300e601

static int make_sysfs(void **state)
{
	assert_non_null(mkdtemp(devices));
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		__autofree char *path = xasprintf("%s/%s", devices, files[i][0]);
		FILE *file;

		for (char *end = path + sizeof(devices); (end = strchr(end, '/')); *end++ = '/') {
			*end = '\0';
			mkdir(path, 0700);
		}
		file = fopen(path, "w");
		assert_non_null(file);
		fprintf(file, "%s\n", files[i][1]);
		fclose(file);
	}
	return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	return remove(path);
}

static int remove_sysfs(void **state)
{
	vec_free(&events);
	return nftw(devices, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static const struct perf_event_attr *parse(const char *list, size_t count)
{
	events.count = 0;
	assert_int_equal(event_parse_list(&events, devices, list, &err), 0);
	assert_int_equal(events.count, count);
	return &events.items[0].attr;
}

static void trace_has_perfs_defaults_under_the_users_terms(void **state)
{
	const struct perf_event_attr *attr = parse("intel_pt//", 1);

	assert_int_equal(attr->type, 11);
	assert_int_equal(attr->config, DEFAULT_PT_CONFIG);
	assert_false(attr->exclude_kernel || attr->exclude_user);
	assert_ptr_equal(events.items[0].unit, &intel_pt_unit);

	attr = parse("intel_pt/cyc,noretcomp,mtc=0/u", 1);
	assert_int_equal(attr->config, (DEFAULT_PT_CONFIG | BIT(1) | BIT(11)) & ~BIT(9));
	assert_true(attr->exclude_kernel && !attr->exclude_user);
}

static void cycles_are_sampled_on_both_core_types(void **state)
{
	parse("cycles:u", 2);
	assert_string_equal(events.items[0].name, "cpu_core/cycles/u");
	assert_int_equal(events.items[0].attr.config, 4ULL << 32 | PERF_COUNT_HW_CPU_CYCLES);
	assert_int_equal(events.items[0].cpus.words[0], 0x00f);
	assert_int_equal(events.items[1].attr.type, PERF_TYPE_HARDWARE);
	assert_int_equal(events.items[1].attr.config, 10ULL << 32 | PERF_COUNT_HW_CPU_CYCLES);
	assert_int_equal(events.items[1].cpus.words[0], 0x2f0);

	parse("r1a8", 2);
	assert_int_equal(events.items[1].attr.type, 10);
	assert_int_equal(events.items[1].attr.config, 0x1a8);
}

static void terms_aliases_and_lists(void **state)
{
	const struct perf_event_attr *attr =
		parse("cpu_core/event=0x3c0,period=7,name=mine/kpp,cs", 2);

	assert_int_equal(attr->config, 0x3000000c0);
	assert_int_equal(attr->sample_period, 7);
	assert_int_equal(attr->precise_ip, 2);
	assert_true(attr->exclude_user);
	assert_string_equal(events.items[0].name, "mine");

	attr = parse("cpu_core/mem-loads,ldlat=30/", 1);
	assert_int_equal(attr->config, 0x1cd);
	assert_int_equal(attr->config1, 30);
}

static void mistakes_are_named(void **state)
{
	static const char *const cases[][2] = {
		{ "", "no event is called ''" },
		{ "cycles,", "no event is called ''" },
		{ "cycles:x", "bad modifiers 'x'" },
		{ "intel_pt/cyc", "a '/' is missing" },
		{ "intel_pt/cyk/", "no term 'cyk'; it has config, branch, cyc" },
		{ "intel_pt/mtc_period=16/", "use 15 at most" },
		{ "intel_pt/cyc=-1/", "must be a number, not '-1'" },
		{ "arm_spe_0//", "cannot record arm_spe_0" },
		{ "nosuch//", "no PMU 'nosuch'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_true(event_parse_list(&events, devices, cases[i][0], &err) < 0);
		if (!strstr(err.message, cases[i][1]))
			fail_msg("'%s' gave: %s", cases[i][0], err.message);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(trace_has_perfs_defaults_under_the_users_terms),
		cmocka_unit_test(cycles_are_sampled_on_both_core_types),
		cmocka_unit_test(terms_aliases_and_lists),
		cmocka_unit_test(mistakes_are_named),
	};

	return cmocka_run_group_tests(tests, make_sysfs, remove_sysfs);
}
