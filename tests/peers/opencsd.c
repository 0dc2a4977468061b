// SPDX-License-Identifier: GPL-2.0
/* OpenCSD through its C API, with a callback that only counts and with the code in memory. */
#include <opencsd/c_api/opencsd_c_api.h>

#include "peer.h"

#define DEVARCH_ETE 0x47705a13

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

static void add_source(dcd_tree_handle_t tree, const struct etm_source *source)
{
	const struct etm_registers *r = &source->registers;
	ocsd_etmv4_cfg etm = { .reg_idr0 = r->idr0,
			       .reg_idr1 = r->idr1,
			       .reg_idr2 = r->idr2,
			       .reg_idr8 = r->idr8,
			       .reg_configr = r->configr,
			       .reg_traceidr = source->trace_id,
			       .arch_ver = ARCH_AA64,
			       .core_prof = profile_CortexA };
	ocsd_ete_cfg ete = { r->idr0,	 r->idr1,	   r->idr2,   r->idr8,	      DEVARCH_ETE,
			     r->configr, source->trace_id, ARCH_AA64, profile_CortexA };
	u8 id;

	ocsd_dt_create_decoder(tree, r->is_ete ? OCSD_BUILTIN_DCD_ETE : OCSD_BUILTIN_DCD_ETMV4I,
			       OCSD_CREATE_FLG_FULL_DECODER,
			       r->is_ete ? (void *)&ete : (void *)&etm, &id);
}

static void feed(dcd_tree_handle_t tree, const struct aux_piece *piece, struct tally *tally)
{
	struct cursor rest = piece->bytes;
	u32 done = 1;

	if (piece->at_mark) {
		ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
		ocsd_dt_process_data(tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
	}
	for (; rest.left && done; cursor_take(&rest, done))
		if (OCSD_DATA_RESP_IS_FATAL(ocsd_dt_process_data(tree, OCSD_OP_DATA, 0, rest.left,
								 rest.data, &done)))
			break;
	tally->errors += !!rest.left;
}

static void count_queue(const struct recording *recording, const struct aux_queue *queue,
			struct tally *tally)
{
	const struct aux_piece *first = queue->pieces.items;
	const struct etm_source *sources = recording->etm.sources.items;
	dcd_tree_handle_t tree = ocsd_create_dcd_tree(
		first->raw ? OCSD_TRC_SRC_SINGLE : OCSD_TRC_SRC_FRAME_FORMATTED,
		OCSD_DFRMTR_FRAME_MEM_ALIGN | OCSD_DFRMTR_RESET_ON_4X_FSYNC);
	s32 tid = sources->tid >= 0 ? sources->tid : first->writer.tid;
	mapping_list mappings = peer_mappings(&recording->history, tid);
	double start;

	vec_for_each(source, &recording->etm.sources)
		if (first->raw ? source == sources : source->trace_id != ETM_NO_TRACE_ID)
			add_source(tree, source);
	add_code(tree, &mappings);
	ocsd_dt_set_gen_elem_outfn(tree, on_element, tally);

	start = peer_now();
	vec_for_each(piece, &queue->pieces)
		feed(tree, piece, tally);
	ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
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
