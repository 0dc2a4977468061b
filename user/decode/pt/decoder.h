/* SPDX-License-Identifier: GPL-2.0 */
/* The state of the PT packet layer, shared by decoder.c, events.c and branches.c. */
#ifndef AUXTAP_DECODE_PT_DECODER_H
#define AUXTAP_DECODE_PT_DECODER_H

#include "decode/carry.h"
#include "decode/pt/clock.h"
#include "decode/pt/packet.h"

enum pt_state {
	PT_STATE_NO_SYNC,
	PT_STATE_OFF,
	PT_STATE_ON,
	PT_STATE_OVERFLOW, /* after an OVF, until a packet says where the flow is */
};

#define PT_BATCH_RUNS 256

struct pt_decoder {
	struct flow *flow;
	struct pt_clock clock;
	bool timed;
	bool filtered;

	enum pt_state state;
	u64 last_ip;
	bool in_psb;
	u64 psb_ip;	  /* from the FUP in a PSB+, or NO_TARGET */
	bool fup_claimed; /* the next FUP belongs to the packet before it */
	bool interrupted; /* a FUP has stopped the flow, and the next packet says where it goes */
	bool aborted;	  /* a transaction */
	bool unproven;	  /* tracing is said to be on, but no branch has shown it yet */
	u8 item_size;

	struct carry carry;
	struct flow_run runs[PT_BATCH_RUNS];
};

/* Whether the next packets can be plain branches, which pt_decode_branches() takes much faster. */
static inline bool pt_is_flowing(const struct pt_decoder *pt)
{
	return pt->state == PT_STATE_ON &&
	       !(pt->in_psb | pt->fup_claimed | pt->interrupted | pt->unproven | pt->item_size);
}

/* Decodes short TNTs, TIPs and the packets that come between them, for as long as they last. */
void pt_decode_branches(struct pt_decoder *pt, struct cursor *bytes);

/* Acts on any one packet. */
void pt_decode_packet(struct pt_decoder *pt, const struct pt_packet *packet);

/* Gives up on the flow until the next PSB. */
void pt_lose_sync(struct pt_decoder *pt);

static inline void pt_check(struct pt_decoder *pt, enum flow_error error)
{
	if (error)
		pt_lose_sync(pt);
}

static inline void pt_follow(struct pt_decoder *pt, const struct flow_run *runs, size_t count)
{
	if (flow_follow(pt->flow, runs, count) < count)
		pt_lose_sync(pt);
}

static inline void pt_pass_time(struct pt_decoder *pt)
{
	if (pt->timed)
		flow_set_time(pt->flow, pt->clock.time);
}

#endif
