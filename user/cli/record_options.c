// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <linux/auxtap.h>

#include "cli/record_options.h"

#define MAX_RING_BYTES (1ULL << 30)
#define MAX_DELAY_MS   INT32_MAX

static void set_kind(const struct command *command, struct target *target, enum target_kind kind)
{
	if (target->kind != TARGET_COMMAND && (target->kind != kind || kind == TARGET_CGROUP))
		exit(cli_usage_error(command, "give only one of -p, -t, -a and -G"));
	target->kind = kind;
}

static void add_ids(const struct command *command, struct target *target, const char *option,
		    const char *list)
{
	__autofree char *copy = xstrdup(list);
	char *rest = copy;
	const char *id;

	while ((id = strsep(&rest, ",")))
		vec_push(&target->ids, (pid_t)cli_number(command, option, id, 1, INT32_MAX));
}

/* Pages, or bytes with a unit, as perf has it. Nothing means the default. */
static u64 parse_ring_size(const struct command *command, const char *text)
{
	static const char units[] = "BKMG";
	const char *unit;
	u64 size, scale;
	char *end;

	if (!*text)
		return 0;
	size = strtoull(text, &end, 10);
	unit = *end && !end[1] ? strchr(units, toupper((u8)*end)) : NULL;
	scale = unit ? BIT(10 * (unit - units)) : (u64)sysconf(_SC_PAGESIZE);
	if (!isdigit((u8)*text) || (*end && !unit) || !size || size > MAX_RING_BYTES / scale)
		exit(cli_usage_error(
			command, "-m takes pages, or a size such as 64K up to 1G, not '%s'", text));
	return size * scale;
}

static void parse_ring_sizes(const struct command *command, struct capture_options *options,
			     const char *text)
{
	__autofree char *copy = xstrdup(text);
	char *aux = copy;

	options->data_bytes = parse_ring_size(command, strsep(&aux, ","));
	options->aux_bytes = parse_ring_size(command, aux ?: "");
}

static bool apply_target_option(const struct command *command, struct target *target, int option)
{
	switch (option) {
	case 'p':
		set_kind(command, target, TARGET_PROCESSES);
		add_ids(command, target, "-p", optarg);
		return true;
	case 't':
		set_kind(command, target, TARGET_THREADS);
		add_ids(command, target, "-t", optarg);
		return true;
	case 'a':
		set_kind(command, target, TARGET_SYSTEM);
		return true;
	case 'G':
		set_kind(command, target, TARGET_CGROUP);
		target->cgroup = optarg;
		return true;
	case 'C':
		if (!cpu_mask_parse(&target->cpus, optarg))
			exit(cli_usage_error(command, "-C takes CPUs such as 0,2-3, not '%s'",
					     optarg));
		target->on_some_cpus = true;
		return true;
	default:
		return false;
	}
}

void record_apply_option(const struct command *command, struct capture_options *options, int option)
{
	if (apply_target_option(command, &options->target, option))
		return;
	switch (option) {
	case 'i':
	case OPTION_INHERIT:
		options->inherit = option == OPTION_INHERIT ? CHOICE_YES : CHOICE_NO;
		break;
	case OPTION_PER_THREAD:
	case OPTION_PER_CPU:
		options->per_cpu = option == OPTION_PER_CPU ? CHOICE_YES : CHOICE_NO;
		break;
	case OPTION_LOSSLESS:
	case OPTION_NO_STALL:
		options->lossless = option == OPTION_LOSSLESS ? CHOICE_YES : CHOICE_NO;
		break;
	case OPTION_HOLD_TIMEOUT:
		options->hold_timeout_ms = cli_number(command, "--hold-timeout", optarg, 1,
						      AUXTAP_MAX_HOLD_TIMEOUT_MS);
		break;
	case 'e':
		vec_push(&options->events, optarg);
		break;
	case 'F':
		options->sample_frequency = cli_number(command, "-F", optarg, 1, INT32_MAX);
		break;
	case 'c':
		options->sample_period = cli_number(command, "-c", optarg, 1, INT64_MAX);
		break;
	case 'g':
		options->call_chains = true;
		break;
	case 'm':
		parse_ring_sizes(command, options, optarg);
		break;
	case 'D':
		options->delay_ms = !strcmp(optarg, "-1") ?
					    DELAY_UNTIL_RESUMED :
					    (s64)cli_number(command, "-D", optarg, 0, MAX_DELAY_MS);
		break;
	case OPTION_SELF_CONTAINED:
		options->self_contained = true;
		break;
	case OPTION_FILTER:
		options->filter = optarg;
		break;
	case OPTION_TRIGGER:
		options->trigger = optarg;
		fallthrough;
	case 'S':
		options->snapshots = true;
		break;
	}
}

static const char *find_conflict(const struct capture_options *options, bool has_command)
{
	const struct target *target = &options->target;
	bool system_wide = target->kind == TARGET_SYSTEM;

	if (target->kind == TARGET_COMMAND && !has_command)
		return "name a command, or a target with -p, -t, -a, -C or -G";
	if (target->on_some_cpus && !system_wide && target->kind != TARGET_CGROUP)
		return "-C goes with -a or -G, not with -p or -t";
	if ((system_wide || target->on_some_cpus) && options->per_cpu == CHOICE_NO)
		return "-a and -C need buffers per CPU; leave out --per-thread";
	if (system_wide && (options->lossless == CHOICE_YES || options->trigger))
		return "--lossless and --trigger act on threads, which -a does not follow; use -p or -G";
	if (options->sample_frequency && options->sample_period)
		return "give -F or -c, not both";
	return NULL;
}

void record_check_options(const struct command *command, struct capture_options *options,
			  bool has_command)
{
	const char *conflict;

	if (options->target.on_some_cpus && options->target.kind == TARGET_COMMAND)
		options->target.kind = TARGET_SYSTEM;
	conflict = find_conflict(options, has_command);
	if (conflict)
		exit(cli_usage_error(command, "%s", conflict));
}

void record_free_options(struct capture_options *options)
{
	vec_free(&options->target.ids);
	vec_free(&options->events);
}
