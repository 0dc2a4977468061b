// SPDX-License-Identifier: GPL-2.0
/* libipt's block decoder, with its image cache. */
#include <intel-pt.h>
#include <sys/mman.h>

#include "peer.h"

/* libipt reads code from paths only, and the vDSO has none. The copy lasts until we exit. */
static char *path_of_copy(const struct image *image)
{
	int fd = memfd_create("image", 0);

	if (fd < 0 || write(fd, image->file.bytes, image->file.size) != (ssize_t)image->file.size)
		abort();
	return xasprintf("/proc/self/fd/%d", fd);
}

static void add_mappings(struct pt_image *code, struct pt_image_section_cache *cache,
			 mapping_list mappings)
{
	vec_for_each(entry, &mappings) {
		const struct mapping *mapping = *entry;
		__autofree char *path = path_of_copy(mapping->image);

		pt_image_add_cached(code, cache,
				    pt_iscache_add_file(cache, path, mapping->offset,
							mapping->end - mapping->start,
							mapping->start),
				    NULL);
	}
	vec_free(&mappings);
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
	add_mappings(pt_blk_get_image(decoder), cache, peer_mappings(history, queue->tid));

	start = peer_now();
	while (count_blocks(decoder, pt_blk_sync_forward(decoder), tally) != -pte_eos)
		tally->errors++;
	tally->seconds += peer_now() - start;
	pt_blk_free_decoder(decoder);
	vec_free(&trace);
}

void peer_count(struct recording *recording, struct tally *tally)
{
	struct pt_image_section_cache *cache = pt_iscache_alloc(NULL);

	pt_iscache_set_limit(cache, UINT64_MAX);
	vec_for_each(queue, &recording->queues.all)
		count_queue(&recording->history, *queue, cache, tally);
	pt_iscache_free(cache);
}
