// SPDX-License-Identifier: GPL-2.0
/*
 * Counts the instructions of a recording with libipt's block decoder, as an oracle and as the peer
 * to beat. libipt gets its image cache, and only the decoding is timed.
 *
 * Each stream is decoded against its thread's last mappings, so no address may be reused.
 */
#include <intel-pt.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>

#include "perfdata/recording.h"

struct tally {
	u64 instructions;
	u64 errors;
	double seconds;
};

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* libipt reads code from paths only, and the vDSO has none. The copy lasts until we exit. */
static char *path_of_copy(const struct image *image)
{
	int fd = memfd_create("image", 0);

	if (fd < 0 || write(fd, image->file.bytes, image->file.size) != (ssize_t)image->file.size)
		abort();
	return xasprintf("/proc/self/fd/%d", fd);
}

static void add_mappings(struct pt_image *code, struct pt_image_section_cache *cache,
			 const struct space *space)
{
	if (space->parent)
		add_mappings(code, cache, space->parent);
	vec_for_each(mapping, &space->mappings) {
		__autofree char *path = NULL;

		image_load(mapping->image);
		if (mapping->image->problem)
			continue;
		path = path_of_copy(mapping->image);
		pt_image_add_cached(code, cache,
				    pt_iscache_add_file(cache, path, mapping->offset,
							mapping->end - mapping->start,
							mapping->start),
				    NULL);
	}
}

/* Decodes from the current sync point until an error, which it returns. */
static int count_blocks(struct pt_block_decoder *decoder, int status, struct tally *tally)
{
	while (status >= 0) {
		struct pt_block block = {};
		struct pt_event event;

		if (status & pts_event_pending) {
			status = pt_blk_event(decoder, &event, sizeof(event));
			continue;
		}
		if (status & pts_eos)
			return -pte_eos;
		status = pt_blk_next(decoder, &block, sizeof(block));
		tally->instructions += block.ninsn;
	}
	return status;
}

static void count_queue(const struct history *history, const struct aux_queue *queue,
			struct pt_image_section_cache *cache, struct tally *tally)
{
	struct period valid = PERIOD_ALWAYS;
	const struct task *task = history_task(history, queue->tid, UINT64_MAX - 1, &valid);
	struct pt_block_decoder *decoder;
	struct pt_config config;
	VEC(u8) trace = {};
	double start;

	vec_for_each(piece, &queue->pieces)
		vec_append(&trace, piece->bytes.data, piece->bytes.left);
	if (!trace.count)
		return;
	pt_config_init(&config);
	config.begin = trace.items;
	config.end = trace.items + trace.count;
	decoder = pt_blk_alloc_decoder(&config);
	if (task)
		add_mappings(pt_blk_get_image(decoder), cache, &task->space->mapped);

	start = now();
	while (count_blocks(decoder, pt_blk_sync_forward(decoder), tally) != -pte_eos)
		tally->errors++;
	tally->seconds += now() - start;
	pt_blk_free_decoder(decoder);
	vec_free(&trace);
}

int main(int argc, char **argv)
{
	struct pt_image_section_cache *cache;
	struct recording recording;
	struct tally tally = {};
	struct error err;

	if (argc != 2) {
		fputs("usage: libipt_count PERF_DATA\n", stderr);
		return 2;
	}
	if (recording_open(&recording, argv[1], NULL, &err)) {
		fprintf(stderr, "%s\n", err.message);
		return 1;
	}
	cache = pt_iscache_alloc(NULL);
	pt_iscache_set_limit(cache, UINT64_MAX);
	vec_for_each(queue, &recording.queues.all)
		count_queue(&recording.history, *queue, cache, &tally);
	printf("{\"instructions\": %" PRIu64 ", \"errors\": %" PRIu64 ", \"seconds\": %.6f}\n",
	       tally.instructions, tally.errors, tally.seconds);
	pt_iscache_free(cache);
	recording_close(&recording);
	return 0;
}
