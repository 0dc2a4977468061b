// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <sys/mman.h>

#include "capture/clock.h"
#include "capture/code_kernel.h"
#include "capture/event.h"
#include "perfdata/write_code.h"
#include "process/history.h"
#include "process/kallsyms.h"

/* Room for about 2,000 patches between two sweeps. More are counted as lost records. */
#define POKE_RING_PAGES 32

struct record_mmap {
	struct perf_event_header header;
	u32 pid;
	u32 tid;
	u64 address;
	u64 length;
	u64 file_offset;
};

/* perf refuses a record from an event that the file does not list. */
static void on_poke(struct sink *poke_sink, const struct perf_event_header *record)
{
	struct code_kernel *kernel = container_of(poke_sink, struct code_kernel, poke_sink);
	byte_vec bytes = {};

	bytes_put(&bytes, record, record->size - sizeof(kernel->side_band_id));
	bytes_put_u64(&bytes, kernel->side_band_id);
	record_send(kernel->sink, &bytes);
}

/* A mapped ring keeps its event alive, so none of these takes a descriptor. */
static int watch_pokes(struct code_kernel *kernel, struct error *err)
{
	struct perf_event_attr attr = event_dummy_attr();
	struct cpu_mask cpus = cpu_mask_read("online");
	size_t size = (1 + POKE_RING_PAGES) * sysconf(_SC_PAGESIZE);

	attr.disabled = 0;
	attr.text_poke = 1;
	attr.sample_id_all = 1;
	attr.sample_type = RECORD_SAMPLE_TYPE;
	kernel->poke_sink.record = on_poke;
	for (int cpu = cpu_mask_last(&cpus); cpu >= 0; cpu--) {
		__autoclose int fd = event_open(&attr, -1, cpu);
		struct stream stream = { &kernel->poke_counts, &kernel->poke_sink,
					 .data_length = size };

		if (fd == -ENODEV)
			continue;
		if (fd < 0)
			return event_explain(fd, "changes to the kernel's code", err);
		stream.control = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		if (stream.control == MAP_FAILED)
			return error_set(
				err, errno,
				"no buffer for changes to the kernel's code: %m; raise ulimit -l");
		vec_push(&kernel->poke_streams, stream);
	}
	return 0;
}

/* /proc/kcore is a core file of the running kernel. */
static struct cursor read_text(int kcore, const struct kernel_range *range, u8 *buffer)
{
	Elf *elf = elf_begin(kcore, ELF_C_READ, NULL);
	GElf_Phdr segment;
	ssize_t size = 0;

	for (int i = 0; !size && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && range->start - segment.p_vaddr < segment.p_filesz)
			size = pread(kcore, buffer, range->end - range->start,
				     segment.p_offset + (range->start - segment.p_vaddr));
	elf_end(elf);
	return cursor_over(buffer, max(size, 0));
}

/* For perf, which then looks the symbols up itself. */
static void send_mapping(const struct code_kernel *kernel, const struct kernel_range *range)
{
	bool is_core = !strcmp(range->name, KERNEL_PATH);
	struct record_trailer who = { .pid = -1, .tid = -1, .id = kernel->side_band_id };
	struct record_mmap record = { { PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL },
				      -1,
				      0,
				      range->start,
				      range->end - range->start,
				      is_core ? range->start : 0 };

	record_send_parts(kernel->sink, &record, sizeof(record),
			  is_core ? KERNEL_PATH "_stext" : range->name, &who);
}

static u64 hash_of(const struct kernel_range *range)
{
	u64 hash = 0;

	vec_for_each(symbol, &range->symbols.symbols)
		hash = (hash + symbol->start) * GOLDEN_RATIO_64 + htab_hash_string(symbol->name);
	return hash;
}

static void send_range(struct code_kernel *kernel, const struct kernel_range *range, int kcore,
		       u64 time)
{
	const struct symbol *symbols = range->symbols.symbols.items;
	struct note_code note = { .time = time,
				  .address = range->start,
				  .size = range->end - range->start,
				  .pid = KERNEL_PID };
	__autofree u8 *buffer = NULL;

	if (map_slot(&kernel->sent, hash_of(range))->value++)
		return;
	if (kcore >= 0)
		buffer = xmalloc(note.size);
	send_mapping(kernel, range);
	write_code(kernel->sink, &note, range->name,
		   buffer ? read_text(kcore, range, buffer) : (struct cursor){});
	write_symbols(kernel->sink, symbols, range->symbols.symbols.count);
}

static int send_ranges(struct code_kernel *kernel, u64 time, struct error *err)
{
	__autoclose int kcore = kernel->traced ? open("/proc/kcore", O_RDONLY | O_CLOEXEC) : -1;
	kernel_ranges ranges;

	if (kernel->traced && kcore < 0)
		return error_set(
			err, errno,
			"cannot read the kernel's code from /proc/kcore: %m; run as root with kernel lockdown off, or trace user code only (/u)");
	ranges = kallsyms_read("/proc/kallsyms");
	if (!ranges.count)
		return error_set(
			err, EPERM,
			"/proc/kallsyms hides the kernel's addresses; run as root with kernel.kptr_restrict below 2, or trace user code only (/u)");
	elf_version(EV_CURRENT);
	vec_for_each(range, &ranges)
		send_range(kernel, range, kcore, time);
	kernel_ranges_free(&ranges);
	return 0;
}

/* A line is "NAME SIZE USERS DEPENDENTS STATE ADDRESS". The users come and go all the time. */
static u64 hash_of_modules(void)
{
	FILE *list = fopen("/proc/modules", "re");
	char name[64], address[32];
	u64 hash = 0;

	while (list && fscanf(list, "%63s %*s %*s %*s %*s %31s%*[^\n]", name, address) == 2)
		hash = (hash + htab_hash_string(name)) * GOLDEN_RATIO_64 +
		       htab_hash_string(address);
	if (list)
		fclose(list);
	return hash;
}

int code_kernel_begin(struct code_kernel *kernel, struct error *err)
{
	if (!kernel->traced)
		return 0;
	kernel->modules = hash_of_modules();
	kernel->copied_at = kernel->checked_at = perf_clock_read().now;
	/* Watching comes first, so that no patch falls between it and the copy. */
	return watch_pokes(kernel, err) ?: send_ranges(kernel, 0, err);
}

/* What fails here is missing from the recording, and the report says so. */
static void send_new_ranges(struct code_kernel *kernel, u64 since)
{
	struct error unused;

	send_ranges(kernel, since, &unused);
}

void code_kernel_sweep(struct code_kernel *kernel)
{
	u64 now, modules;

	if (!kernel->traced)
		return;
	vec_for_each(stream, &kernel->poke_streams)
		stream_drain_records(stream);
	now = perf_clock_read().now;
	modules = hash_of_modules();
	if (modules != kernel->modules) {
		send_new_ranges(kernel, kernel->checked_at);
		kernel->copied_at = now;
	}
	kernel->modules = modules;
	kernel->checked_at = now;
}

void code_kernel_end(struct code_kernel *kernel)
{
	if (kernel->traced || kernel->sampled)
		send_new_ranges(kernel, kernel->copied_at);
}

void code_kernel_free(struct code_kernel *kernel)
{
	vec_for_each(stream, &kernel->poke_streams)
		stream_unmap(stream);
	vec_free(&kernel->poke_streams);
	map_free(&kernel->sent);
}
