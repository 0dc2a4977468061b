// SPDX-License-Identifier: GPL-2.0
/* OpenCSD through its C API, with a callback that only counts and with the code in memory. */
#include "../unit/support/opencsd.h"
#include "peer.h"

static ocsd_datapath_resp_t on_element(const void *context, ocsd_trc_index_t index, u8 id,
				       const ocsd_generic_trace_elem *element)
{
	struct tally *tally = (struct tally *)context;

	tally->errors += element->elem_type == OCSD_GEN_TRC_ELEM_ADDR_NACC;
	if (element->elem_type != OCSD_GEN_TRC_ELEM_INSTR_RANGE)
		return OCSD_RESP_CONT;
	tally->instructions += element->num_instr_range;
	if (tally->ranges)
		ranges_add(tally->ranges, element->st_addr, element->en_addr,
			   element->last_instr_exec &&
				   (element->last_i_type == OCSD_INSTR_BR ||
				    element->last_i_type == OCSD_INSTR_BR_INDIRECT));
	return OCSD_RESP_CONT;
}

static void add_code(dcd_tree_handle_t tree, const mapping_list *mappings)
{
	/* OpenCSD keeps the first of two that overlap. */
	for (size_t i = mappings->count; i--;) {
		const struct mapping *mapping = mappings->items[i];
		const struct file_data *file = &mapping->image->file;

		ocsd_dt_add_buffer_mem_acc(
			tree, mapping->start, OCSD_MEM_SPACE_ANY, file->bytes + mapping->offset,
			min(mapping->end - mapping->start, file->size - mapping->offset));
	}
}

static void count_queue(const struct recording *recording, const struct aux_queue *queue,
			struct tally *tally)
{
	const struct aux_piece *first = queue->pieces.items;
	const struct etm_source *sources = recording->etm.sources.items;
	dcd_tree_handle_t tree = opencsd_open(&recording->etm, first->raw);
	s32 tid = sources->tid >= 0 ? sources->tid : first->writer.tid;
	mapping_list mappings = peer_mappings(&recording->history, tid);
	double start;

	add_code(tree, &mappings);
	ocsd_dt_set_gen_elem_outfn(tree, on_element, tally);

	start = peer_now();
	vec_for_each(piece, &queue->pieces) {
		if (piece->at_mark)
			opencsd_finish(tree);
		tally->errors += !opencsd_feed(tree, piece->bytes);
	}
	opencsd_finish(tree);
	tally->seconds += peer_now() - start;
	if (tally->ranges)
		ranges_place(tally->ranges, &recording->history, tid);
	ocsd_destroy_dcd_tree(tree);
	vec_free(&mappings);
}

void peer_count(struct recording *recording, struct tally *tally)
{
	vec_for_each(queue, &recording->queues.all)
		if ((*queue)->pieces.count && recording->etm.sources.count)
			count_queue(recording, *queue, tally);
}
