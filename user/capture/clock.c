// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>

#include "base/cursor.h"
#include "capture/clock.h"
#include "capture/preamble.h"

#define COMM_SIZE 16

/* Being preempted between the two readings spoils a try. */
#define TRIES 4

/* The time ends the last record. */
static u64 time_of(const struct perf_event_mmap_page *ring)
{
	u64 head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);

	return head ? load_le((const u8 *)ring + ring->data_offset + head - sizeof(u64),
			      sizeof(u64)) :
		      0;
}

/* Giving ourselves the name that we have makes the kernel write a record, and so tell the time. */
static void compare_clocks(struct perf_clock *clock, const struct perf_event_mmap_page *ring)
{
	char name[COMM_SIZE];

	prctl(PR_GET_NAME, name);
	for (int i = 0; i < TRIES; i++) {
		struct timespec after;
		u64 now, monotonic;

		prctl(PR_SET_NAME, name);
		clock_gettime(CLOCK_MONOTONIC, &after);
		now = time_of(ring);
		monotonic = after.tv_sec * 1000000000ULL + after.tv_nsec;
		if (!i || (s64)(now - clock->now) > (s64)(monotonic - clock->monotonic)) {
			clock->now = now;
			clock->monotonic = monotonic;
		}
	}
}

struct perf_clock perf_clock_read(void)
{
	struct perf_clock clock = { .counter = preamble_read_time() };
	struct perf_event_attr attr = event_dummy_attr();
	size_t size = 2 * sysconf(_SC_PAGESIZE);
	__autoclose int fd = -1;
	void *ring;

	attr.disabled = 0;
	attr.comm = 1;
	attr.sample_id_all = 1;
	attr.sample_type = PERF_SAMPLE_TIME;
	fd = event_open(&attr, 0, -1);
	ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring != MAP_FAILED) {
		compare_clocks(&clock, ring);
		munmap(ring, size);
	}
	return clock;
}
