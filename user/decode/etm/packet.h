/* SPDX-License-Identifier: GPL-2.0 */
/* The instruction trace packets of ETMv4 (Arm IHI 0064) and ETE (the Arm ARM, chapter D5). */
#ifndef AUXTAP_DECODE_ETM_PACKET_H
#define AUXTAP_DECODE_ETM_PACKET_H

#include "decode/etm/etm.h"

enum etm_packet_type {
	ETM_BAD,
	ETM_IGNORED, /* nothing in it bears on the flow, but perhaps for a commit */
	ETM_ASYNC,
	ETM_TRACE_INFO,
	ETM_TRACE_ON,
	ETM_DISCARD,
	ETM_OVERFLOW,
	ETM_TIMESTAMP,
	ETM_ADDRESS,	/* an address, a context, or both */
	ETM_RESOLUTION, /* of speculation */

	/* These are P0 elements, which speculation counts. */
	ETM_ATOMS,
	ETM_EXCEPTION,
	ETM_Q,
	ETM_SOURCE_ADDRESS,
	ETM_OTHER_P0,
};

#define ETM_ASYNC_SIZE	      12
#define ETM_HEADER_IGNORE     0x70
#define ETM_HEADER_MATCH      0x90 /* and the next two */
#define ETM_HEADER_SHORT      0x95
#define ETM_HEADER_LONG_32    0x9a
#define ETM_HEADER_LONG_64    0x9d
#define ETM_FIRST_ATOM_HEADER 0xc0
#define ETM_MAX_ATOMS	      24

#define ETM_EXCEPTION_CALL 2

/* An address in T32 code has its lowest bit set. */
#define ETM_THUMB 1

struct etm_atoms {
	u32 taken : 24; /* the oldest is the highest bit */
	u32 count : 8;
};

struct etm_context {
	bool is_64_bit;
	bool has_vmid;
	bool has_context_id;
	u32 vmid;
	u32 context_id;
};

struct etm_packet {
	enum etm_packet_type type;
	bool has_address;
	bool has_context;
	bool mispredicts;
	bool at_branch_target; /* an exception's address is also the target of the branch before it
				*/
	u16 exception;
	struct etm_atoms atoms;
	u32 commits;
	u32 cancels;
	u64 address;
	u64 value; /* a timestamp, a Q element's instructions, or Trace Info's speculation depth */
	struct etm_context context;
};

/* What packets are compressed against. */
struct etm_history {
	u64 addresses[3];
	u64 timestamp;
};

/* By header, from ETM_FIRST_ATOM_HEADER on. */
extern const struct etm_atoms etm_atom_packets[64];

/* Takes a packet from @bytes. Returns false, and changes nothing, if it is incomplete. */
bool etm_read_packet(struct cursor *bytes, const struct etm_registers *registers,
		     struct etm_history *history, struct etm_packet *packet);

/* The first A-sync packet in @bytes, or NULL. */
const u8 *etm_find_async(struct cursor bytes);

/* An address for 4-byte instructions from a payload of 1, 2, 4 or 8 bytes, with the rest from
 * @last. */
static inline u64 etm_expand_address(u64 payload, unsigned int size, u64 last)
{
	u64 low = (payload & 0x7f) << 2;

	if (size == 1)
		return (last & ~0x1ffULL) | low;
	if (size == 2)
		return (last & ~0x1ffffULL) | (payload & 0xff00) << 1 | low;
	low |= (payload & 0x7f00) << 1;
	return size == 4 ? (last & ~0xffffffffULL) | (payload & 0xffff0000) | low :
			   (payload & ~0xffffULL) | low;
}

#endif
