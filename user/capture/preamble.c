// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <sys/utsname.h>

#include "capture/preamble.h"
#include "capture/processor.h"
#include "perfdata/write_record.h"

struct perf_record_time_conv preamble_read_time(void)
{
	struct perf_record_time_conv time = { .header = { .type = PERF_RECORD_TIME_CONV,
							  .size = sizeof(time) } };
	struct perf_event_attr attr = event_dummy_attr();
	__autoclose int fd = event_open(&attr, 0, -1);
	size_t size = sysconf(_SC_PAGESIZE);
	const struct perf_event_mmap_page *page = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED)
		return time;
	/* The event is off, so nothing updates the page while it is read. */
	if (page->cap_user_time_zero) {
		time.time_shift = page->time_shift;
		time.time_mult = page->time_mult;
		time.time_zero = page->time_zero;
		time.time_cycles = page->time_cycles;
		time.time_mask = page->time_mask;
		time.cap_user_time_zero = 1;
		time.cap_user_time_short = page->cap_user_time_short;
	}
	munmap((void *)page, size);
	return time;
}

static void send_text(struct sink *sink, enum perf_feature feature, const char *text)
{
	byte_vec bytes;

	if (!*text)
		return;
	bytes = record_feature(feature);
	bytes_put_counted(&bytes, text);
	record_send(sink, &bytes);
}

static void send_cpu_counts(struct sink *sink)
{
	struct cpu_mask present = cpu_mask_read("present");
	byte_vec bytes = record_feature(PERF_FEATURE_NRCPUS);

	bytes_put_u32(&bytes, cpu_mask_last(&present) + 1);
	bytes_put_u32(&bytes, sysconf(_SC_NPROCESSORS_ONLN));
	record_send(sink, &bytes);
}

/* As many of the words as fit in a record. */
static void send_command_line(struct sink *sink, char *const *words)
{
	byte_vec bytes = record_feature(PERF_FEATURE_CMDLINE), list = {};
	u32 count = 0;

	for (; words[count] && list.count + strlen(words[count]) < RECORD_PAYLOAD_MAX; count++)
		bytes_put_counted(&list, words[count]);
	bytes_put_u32(&bytes, count);
	bytes_put(&bytes, list.items, list.count);
	vec_free(&list);
	record_send(sink, &bytes);
}

void preamble_send(struct sink *sink, const struct plan *plan, const struct trace_setup *setup,
		   char *const *command_line)
{
	struct processor processor = processor_identify();
	struct utsname system = {};

	uname(&system);
	send_text(sink, PERF_FEATURE_HOSTNAME, system.nodename);
	send_text(sink, PERF_FEATURE_OSRELEASE, system.release);
	send_text(sink, PERF_FEATURE_ARCH, system.machine);
	send_text(sink, PERF_FEATURE_CPUID, processor.id);
	send_cpu_counts(sink);
	if (command_line)
		send_command_line(sink, command_line);
	if (setup->time.cap_user_time_zero)
		sink->record(sink, &setup->time.header);
	if (plan->trace)
		plan->trace->unit->send_info(&plan->trace->pmu, &plan->trace->attr, setup, sink);
}
