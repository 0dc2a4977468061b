// SPDX-License-Identifier: GPL-2.0
/* The jitdump format, which has each function's bytes and the time at which they were placed. */
#include "capture/clock.h"
#include "capture/code_jit.h"

#define JITDUMP_MAGIC	       0x4a695444
#define JITDUMP_ARCH_TIMESTAMP 1

enum jitdump_type {
	JIT_CODE_LOAD,
	JIT_CODE_MOVE
};

struct jitdump_header {
	u32 magic, version, size, machine, reserved, pid;
	u64 time, flags;
};

struct jitdump_record {
	u32 type, size;
	u64 time;
};

/* The name follows, and the code ends the record. */
struct jitdump_load {
	u32 pid, tid;
	u64 vma, address, size, index;
};

struct jitdump_move {
	u32 pid, tid;
	u64 vma, old_address, address, size, index;
};

struct dump_reader {
	struct code_jit *jit;
	struct jit_process *process;
	struct perf_clock clock;
};

/* Takes a whole record from @from, or returns false. */
static bool take_record(struct cursor *from, struct jitdump_record *record, struct cursor *body)
{
	cursor_copy(from, record, sizeof(*record));
	*body = cursor_split(from, (u64)record->size - sizeof(*record));
	return !from->overrun;
}

/* Sends the function of a load record, at @address if that is not 0. Returns its index. */
static u64 send_load(struct dump_reader *reader, u64 time, struct cursor body, u64 address)
{
	struct jitdump_load load;
	struct cursor code;
	const char *name;

	cursor_copy(&body, &load, sizeof(load));
	name = cursor_string(&body);
	code = cursor_at(body, body.left - load.size, load.size);
	address = address ?: load.address;
	time = reader->process->counts_tsc ? perf_clock_from_counter(&reader->clock, time) :
					     perf_clock_from_monotonic(&reader->clock, time);
	if (code.left)
		jit_send_function(reader->jit, reader->process, time,
				  (struct symbol){ address, address + load.size, name }, code);
	return load.index;
}

static void send_move(struct dump_reader *reader, u64 time, struct cursor body)
{
	struct jitdump_record record = {};
	__autofree u8 *load = NULL;
	struct jitdump_move move;
	int fd = reader->process->dump.fd;
	u64 offset;
	ssize_t size;

	cursor_copy(&body, &move, sizeof(move));
	offset = map_get(&reader->process->loads, move.index);
	if (!offset || pread(fd, &record, sizeof(record), offset) < 0 ||
	    record.size > JIT_READ_LIMIT || record.size < sizeof(record))
		return;
	load = xmalloc(record.size);
	size = pread(fd, load, record.size - sizeof(record), offset + sizeof(record));
	send_load(reader, time, cursor_over(load, max(size, 0)), move.address);
}

static bool take_header(struct jit_process *process, struct cursor *from)
{
	struct jitdump_header header;

	cursor_copy(from, &header, sizeof(header));
	cursor_take(from, (u64)header.size - sizeof(header));
	if (from->overrun || header.magic != JITDUMP_MAGIC)
		return false;
	process->counts_tsc = header.flags & JITDUMP_ARCH_TIMESTAMP;
	process->dump.offset = header.size;
	return true;
}

void jit_read_dump(struct code_jit *jit, struct jit_process *process)
{
	byte_vec bytes = jit_read_new(&process->dump);
	struct cursor rest = cursor_over(bytes.items, bytes.count), body;
	struct dump_reader reader = { jit, process };
	struct jitdump_record record;

	if (rest.left && (process->dump.offset || take_header(process, &rest))) {
		reader.clock = perf_clock_read();
		for (; take_record(&rest, &record, &body); process->dump.offset += record.size) {
			if (record.type == JIT_CODE_LOAD)
				map_slot(&process->loads, send_load(&reader, record.time, body, 0))
					->value = process->dump.offset;
			else if (record.type == JIT_CODE_MOVE)
				send_move(&reader, record.time, body);
		}
	}
	vec_free(&bytes);
}
