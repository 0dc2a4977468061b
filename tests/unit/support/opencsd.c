// SPDX-License-Identifier: GPL-2.0
#include "opencsd.h"

#define DEVARCH_ETE 0x47705a13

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

dcd_tree_handle_t opencsd_open(const struct etm_format *etm, bool raw)
{
	dcd_tree_handle_t tree =
		ocsd_create_dcd_tree(raw ? OCSD_TRC_SRC_SINGLE : OCSD_TRC_SRC_FRAME_FORMATTED,
				     OCSD_DFRMTR_FRAME_MEM_ALIGN | OCSD_DFRMTR_RESET_ON_4X_FSYNC);

	vec_for_each(source, &etm->sources)
		if (raw ? source == etm->sources.items :
			  source->trace_id != ETM_NO_TRACE_ID && !source->is_foreign)
			add_source(tree, source);
	return tree;
}

bool opencsd_feed(dcd_tree_handle_t tree, struct cursor bytes)
{
	for (u32 done = 1; bytes.left && done; cursor_take(&bytes, done))
		if (OCSD_DATA_RESP_IS_FATAL(ocsd_dt_process_data(tree, OCSD_OP_DATA, 0, bytes.left,
								 bytes.data, &done)))
			return false;
	return !bytes.left;
}

void opencsd_finish(dcd_tree_handle_t tree)
{
	ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
	ocsd_dt_process_data(tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
}
