/* SPDX-License-Identifier: GPL-2.0 */
/* Arm's ETMv4 and ETE as a trace format, with or without CoreSight's frames. */
#ifndef AUXTAP_DECODE_ETM_ETM_H
#define AUXTAP_DECODE_ETM_ETM_H

#include "decode/format.h"

#define ETM_TRACE_IDS	128
#define ETM_NO_TRACE_ID 0

#define ETM_CONFIGR_BRANCH_BROADCAST   BIT(3)
#define ETM_CONFIGR_CYCLE_COUNTS       BIT(4)
#define ETM_CONFIGR_CONTEXT_ID	       BIT(6)
#define ETM_CONFIGR_VMID	       BIT(7)
#define ETM_CONFIGR_TIMESTAMPS	       BIT(11)
#define ETM_CONFIGR_RETURN_STACK       BIT(12)
#define ETM_CONFIGR_VMID_IS_CONTEXT_ID BIT(15)

struct etm_registers {
	u32 configr;
	u32 idr0;
	u32 idr1;
	u32 idr2;
	u32 idr8;
	bool is_ete;
};

/* One trace unit. */
struct etm_source {
	struct etm_registers registers;
	bool is_foreign;      /* it speaks another protocol, so its bytes are passed over */
	bool has_kernel_time; /* its timestamps are the counter that perf's time comes from */
	u8 trace_id;	      /* unique only within its sink */
	u32 sink;
	s32 cpu;
	s32 tid; /* the one thread that it traces, or -1 if context IDs or records tell */
};

struct etm_format {
	struct trace_format format;
	VEC(struct etm_source) sources;

	/*
	 * By etm_owner_key(): each queue's sink, plus one. A queue that is not here has any sink.
	 */
	struct map sinks;

	u64 time_zero, time_mult, time_shift;
};

/* By its CPU if it has one, and else by its thread. */
static inline u64 etm_owner_key(struct aux_owner owner)
{
	return owner.cpu >= 0 ? BIT(32) | (u32)owner.cpu : (u32)owner.tid;
}

/* The caller then adds the sources. */
void etm_format_init(struct etm_format *etm);

/* Whether any source is an ETMv4 or ETE. */
bool etm_has_own_source(const struct etm_format *etm);

/* Also for a zeroed one. */
void etm_format_free(struct etm_format *etm);

#endif
