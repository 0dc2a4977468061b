// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "capture/event.h"

#define MAX_PRECISION 3

static const struct trace_unit *const trace_units[] = { &intel_pt_unit, &coresight_unit };

/* These write to an AUX ring too. Taken for sampled events, they would silently yield nothing. */
static const char *const unsupported_pmus[] = { "intel_bts", "arm_spe" };

/* A hybrid processor has a PMU for each core type in place of "cpu". */
static const char *const hybrid_pmus[] = { "cpu_core", "cpu_atom" };

static const struct {
	const char *name;
	u32 type;
	u64 config;
} generic_events[] = {
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ "cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES },
	{ "cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
	{ "branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
	{ "bus-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES },
	{ "stalled-cycles-frontend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND },
	{ "stalled-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND },
	{ "ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES },
	{ "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
	{ "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
	{ "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
};

static int apply_modifiers(struct perf_event_attr *attr, const char *modifiers, struct error *err)
{
	bool user = strchr(modifiers, 'u'), kernel = strchr(modifiers, 'k');

	for (const char *letter = modifiers; *letter; letter++) {
		if (*letter == 'p' && attr->precise_ip < MAX_PRECISION)
			attr->precise_ip++;
		else if (*letter != 'u' && *letter != 'k')
			return error_set(err, EINVAL,
					 "bad modifiers '%s'; use u, k, and p up to "
					 "three times",
					 modifiers);
	}
	attr->exclude_user = kernel && !user;
	attr->exclude_kernel = user && !kernel;
	attr->exclude_hv = user || kernel;
	return 0;
}

static bool parse_value(const char *text, int base, u64 *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, base);
	return isxdigit((u8)*text) && !*end && !errno;
}

static int apply_term(struct event *event, char *term, struct error *err)
{
	const char *key = strsep(&term, "=");
	u64 value = 1;

	if (!strcmp(key, "name") && term) {
		snprintf(event->name, sizeof(event->name), "%s", term);
		return 0;
	}
	if (term && !parse_value(term, 0, &value))
		return error_set(err, EINVAL, "the value of '%s' must be a number, not '%s'", key,
				 term);
	if (!strcmp(key, "sinkid"))
		return error_set(err, EINVAL, "name the sink instead, as in @tmc_etr0");
	if (!strcmp(key, "period") || !strcmp(key, "freq")) {
		event->attr.sample_period = value;
		event->attr.freq = !strcmp(key, "freq");
		return 0;
	}
	return pmu_set_term(&event->pmu, &event->attr, key, value, err);
}

/* A file in the PMU's events directory stands for the terms in it. */
static char *expand_aliases(const struct pmu *pmu, char *terms)
{
	char *expanded = xstrdup("");
	const char *term;

	while ((term = strsep(&terms, ","))) {
		__autofree char *alias = *term ? pmu_read(pmu, "events", term) : NULL;

		expanded = reconcat(expanded, expanded, ",", alias ?: term, NULL);
	}
	return expanded;
}

static int apply_terms(struct event *event, char *terms, struct error *err)
{
	__autofree char *expanded = expand_aliases(&event->pmu, terms);
	bool has_sinks = event->unit && event->unit->choose_sink;
	char *rest = expanded, *term;
	const char *sink = NULL;
	int ret = 0;

	while (!ret && (term = strsep(&rest, ","))) {
		if (has_sinks && *term == '@')
			sink = term + 1;
		else if (*term)
			ret = apply_term(event, term, err);
	}
	return ret || !has_sinks ? ret : event->unit->choose_sink(event, sink, err);
}

static bool find_pmu(struct event *event, const char *devices, const char *name)
{
	__autofree char *cpus = NULL;

	if (!pmu_find(&event->pmu, devices, name))
		return false;
	cpus = pmu_read(&event->pmu, ".", "cpus");
	event->on_some_cpus = cpus && cpu_mask_parse(&event->cpus, cpus);
	return true;
}

static bool is_usable(const struct trace_unit *unit, const struct pmu *pmu)
{
	return !unit->is_usable || unit->is_usable(pmu);
}

/* "PMU/TERMS/MODIFIERS" */
static int add_pmu_event(event_vec *events, struct event event, const char *devices, char *text,
			 struct error *err)
{
	const char *name = strsep(&text, "/");
	char *terms = strsep(&text, "/");
	int ret;

	if (!text)
		return error_set(err, EINVAL, "a '/' is missing; write %s/TERMS/", name);
	for (size_t i = 0; i < ARRAY_SIZE(unsupported_pmus); i++)
		if (!strncmp(name, unsupported_pmus[i], strlen(unsupported_pmus[i])))
			return error_set(err, EOPNOTSUPP,
					 "auxtap cannot record %s; use perf record for it", name);
	for (size_t i = 0; i < ARRAY_SIZE(trace_units); i++)
		if (!strcmp(name, trace_units[i]->pmu_name))
			event.unit = trace_units[i];
	if (!find_pmu(&event, devices, name) ||
	    (event.unit && !is_usable(event.unit, &event.pmu))) {
		if (event.unit)
			return error_set(err, ENODEV, "%s, or leave out -e to take samples",
					 event.unit->explain_absence());
		return error_set(err, ENODEV, "there is no PMU '%s'; %s lists them", name, devices);
	}

	event.attr.type = event.pmu.type;
	if (event.unit)
		event.unit->set_defaults(&event.pmu, &event.attr);
	ret = apply_terms(&event, terms, err) ?: apply_modifiers(&event.attr, text, err);
	if (!ret)
		vec_push(events, event);
	return ret;
}

/* A thread moves between core types, and an event of one type's PMU counts only there. */
static void add_for_each_core_type(event_vec *events, const struct event *generic,
				   const char *devices, const char *name, const char *modifiers)
{
	size_t before = events->count;

	for (size_t i = 0; i < ARRAY_SIZE(hybrid_pmus); i++) {
		struct event event = *generic;

		if (!find_pmu(&event, devices, hybrid_pmus[i]))
			continue;
		if (event.attr.type == PERF_TYPE_RAW)
			event.attr.type = event.pmu.type;
		else
			event.attr.config |= (u64)event.pmu.type << PERF_PMU_TYPE_SHIFT;
		snprintf(event.name, sizeof(event.name), "%s/%s/%s", hybrid_pmus[i], name,
			 modifiers);
		vec_push(events, event);
	}
	if (events->count == before)
		vec_push(events, *generic);
}

static bool find_generic(struct perf_event_attr *attr, const char *name)
{
	u64 raw;

	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++) {
		if (!strcmp(name, generic_events[i].name)) {
			attr->type = generic_events[i].type;
			attr->config = generic_events[i].config;
			return true;
		}
	}
	if (name[0] != 'r' || !parse_value(name + 1, 16, &raw))
		return false;
	attr->type = PERF_TYPE_RAW;
	attr->config = raw;
	return true;
}

/* "NAME" or "NAME:MODIFIERS" */
static int add_named_event(event_vec *events, struct event event, const char *devices, char *text,
			   struct error *err)
{
	const char *name = strsep(&text, ":");
	const char *modifiers = text ?: "";
	int ret;

	if (!find_generic(&event.attr, name))
		return error_set(err, ENOENT,
				 "no event is called '%s'; try intel_pt//u, cycles, "
				 "cpu-clock, rNNN or PMU/TERMS/",
				 name);
	ret = apply_modifiers(&event.attr, modifiers, err);
	if (ret)
		return ret;
	if (event.attr.type == PERF_TYPE_SOFTWARE)
		vec_push(events, event);
	else
		add_for_each_core_type(events, &event, devices, name, modifiers);
	return 0;
}

/* Commas between slashes separate terms, not events. */
static size_t length_of_first_event(const char *list)
{
	bool in_terms = false;
	size_t length;

	for (length = 0; list[length] && (in_terms || list[length] != ','); length++)
		in_terms ^= list[length] == '/';
	return length;
}

int event_parse_list(event_vec *events, const char *devices, const char *list, struct error *err)
{
	do {
		size_t length = length_of_first_event(list);
		__autofree char *text = xstrndup(list, length);
		struct event event = { .attr.size = sizeof(event.attr) };
		int ret;

		snprintf(event.name, sizeof(event.name), "%s", text);
		if (strchr(text, '/'))
			ret = add_pmu_event(events, event, devices, text, err);
		else
			ret = add_named_event(events, event, devices, text, err);
		if (ret) {
			error_prefix(err, "event '%s'", event.name);
			return ret;
		}
		list += length;
	} while (*list++);
	return 0;
}

const struct trace_unit *event_find_trace_unit(const char *devices, struct pmu *pmu)
{
	for (size_t i = 0; i < ARRAY_SIZE(trace_units); i++)
		if (pmu_find(pmu, devices, trace_units[i]->pmu_name) &&
		    is_usable(trace_units[i], pmu))
			return trace_units[i];
	return NULL;
}

static bool can_sample(const event_vec *events)
{
	vec_for_each(event, events) {
		struct perf_event_attr attr = event->attr;
		__autoclose int fd = -1;

		attr.disabled = 1;
		attr.sample_period = 1000000;
		fd = event_open(&attr, 0, -1);
		if (fd < 0)
			return false;
	}
	return true;
}

void event_add_default(event_vec *events, const char *devices)
{
	struct error ignored;
	struct pmu pmu;

	if (event_find_trace_unit(devices, &pmu)) {
		__autofree char *name = xasprintf("%s//u", pmu.name);

		event_parse_list(events, devices, name, &ignored);
		return;
	}
	event_parse_list(events, devices, "cycles:u", &ignored);
	if (can_sample(events))
		return;
	events->count = 0;
	event_parse_list(events, devices, "cpu-clock:u", &ignored);
}

struct perf_event_attr event_dummy_attr(void)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(struct perf_event_attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
}

int event_open(const struct perf_event_attr *attr, pid_t pid, int cpu)
{
	/* The kernel writes to it when it refuses the size. */
	struct perf_event_attr copy = *attr;
	int fd = syscall(SYS_perf_event_open, &copy, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

static const char *advice_for(int error)
{
	switch (error) {
	case EACCES:
	case EPERM:
		if (system_sysctl("kernel/perf_event_paranoid", 0) > 2 &&
		    !system_capable(CAP_SYS_ADMIN))
			return "kernel.perf_event_paranoid is above 2, which shuts out all but "
			       "CAP_SYS_ADMIN; run as root, or set it to 2";
		return "perf_event_open is denied; run as root or with CAP_PERFMON, and check "
		       "any seccomp or security module policy";
	case EBUSY:
		return "another tracer has the trace unit; stop it first";
	case ENOENT:
	case ENODEV:
	case EOPNOTSUPP:
		return "this machine cannot sample that event; try -e cpu-clock";
	case EINVAL:
		return "the kernel refuses its settings; check them against the PMU's caps in " PMU_DEVICES;
	case ESRCH:
		return "it does not exist; check the ID";
	case ENOSYS:
		return "the kernel has no perf events; use one with CONFIG_PERF_EVENTS";
	default:
		return strerror(error);
	}
}

int event_explain(int ret, const char *what, struct error *err)
{
	return error_set(err, -ret, "cannot trace %s: %s", what, advice_for(-ret));
}
