// SPDX-License-Identifier: GPL-2.0
/*
 * jit dump|map|forked-map: generates functions, calls each 1,000 times, and describes them as a
 * runtime would.
 *
 * With a jitdump, jit_second replaces jit_first at its address, and then moves. A perf map
 * has jit_first and jit_caller, which calls into the middle of it.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>

#include "base/base.h"
#include "workload.h"

#define CALLS	    1000
#define ARENA_SIZE  4096
#define SECOND_SLOT 64

struct function {
	const char *name;
	const char *code;
	size_t size;
};

#define FUNCTION(name, code)                 \
	{                                    \
		name, code, sizeof(code) - 1 \
	}

/* nop; nop; ret */
static const struct function first = FUNCTION("jit_first", "\x90\x90\xc3");
/* xor %eax, %eax; jz over the next; int3; nop; ret */
static const struct function second = FUNCTION("jit_second", "\x31\xc0\x74\x01\xcc\x90\xc3");
/* From SECOND_SLOT: call 1; ret */
static const struct function caller = FUNCTION("jit_caller", "\xe8\xbc\xff\xff\xff\xc3");

static u8 *arena;
static FILE *dump;

static void place(const struct function *function, size_t offset)
{
	mprotect(arena, ARENA_SIZE, PROT_READ | PROT_WRITE);
	memcpy(arena + offset, function->code, function->size);
}

static void run(size_t offset)
{
	mprotect(arena, ARENA_SIZE, PROT_READ | PROT_EXEC);
	for (int i = 0; i < CALLS; i++)
		((void (*)(void))(arena + offset))();
}

/* A record's header and the pid and tid that follow it; then @words. */
static void put_record(u32 type, const u64 *words, size_t size, size_t extra)
{
	u32 header[2] = { type, 24 + size + extra }, ids[2] = { getpid(), gettid() };
	struct timespec now;
	u64 time;

	clock_gettime(CLOCK_MONOTONIC, &now);
	time = now.tv_sec * 1000000000ULL + now.tv_nsec;
	fwrite(header, sizeof(header), 1, dump);
	fwrite(&time, sizeof(time), 1, dump);
	fwrite(ids, sizeof(ids), 1, dump);
	fwrite(words, size, 1, dump);
}

static void load(const struct function *function, u64 index)
{
	u64 words[] = { (uintptr_t)arena, (uintptr_t)arena, function->size, index };

	place(function, 0);
	put_record(0, words, sizeof(words), strlen(function->name) + 1 + function->size);
	fwrite(function->name, strlen(function->name) + 1, 1, dump);
	fwrite(function->code, function->size, 1, dump);
	fflush(dump);
}

static void move(const struct function *function, u64 index)
{
	u64 to = (uintptr_t)arena + SECOND_SLOT;
	u64 words[] = { to, (uintptr_t)arena, to, function->size, index };

	place(function, SECOND_SLOT);
	put_record(1, words, sizeof(words), 0);
	fflush(dump);
}

static FILE *create(const char *prefix, const char *suffix)
{
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), "%s-%d.%s", prefix, getpid(), suffix);
	file = fopen(path, "w+e");
	if (!file)
		err(EXIT_FAILURE, "%s", path);
	return file;
}

static void run_with_dump(void)
{
	const u32 header[10] = { 0x4a695444, 1, sizeof(header), 62, 0, getpid() };

	dump = create("jit", "dump");
	fwrite(header, sizeof(header), 1, dump);
	fflush(dump);
	if (mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	load(&first, 1);
	run(0);
	load(&second, 2);
	run(0);
	move(&second, 2);
	run(SECOND_SLOT);
}

static void run_with_map(bool in_child)
{
	FILE *map;

	place(&first, 0);
	place(&caller, SECOND_SLOT);
	mprotect(arena, ARENA_SIZE, PROT_READ | PROT_EXEC);
	if (in_child && start_process())
		exit(wait_for_children());
	map = create("/tmp/perf", "map");
	fprintf(map, "%lx %zx %s\r\n", (uintptr_t)arena, first.size, first.name);
	fprintf(map, "%p %#zx %s\n", arena + SECOND_SLOT, caller.size, caller.name);
	fclose(map);
	run(SECOND_SLOT);
	/* The code is read from our memory, so we must live until the recorder has had a turn. */
	sleep(3);
}

int main(int argc, char **argv)
{
	arena = mmap(NULL, ARENA_SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (argc != 2 || arena == MAP_FAILED)
		errx(EXIT_FAILURE, "usage: jit dump|map|forked-map");
	if (!strcmp(argv[1], "dump"))
		run_with_dump();
	else
		run_with_map(!strcmp(argv[1], "forked-map"));
	return EXIT_SUCCESS;
}
