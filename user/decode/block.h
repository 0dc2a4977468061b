/* SPDX-License-Identifier: GPL-2.0 */
/* A block is a run of instructions that only its last one can leave. */
#ifndef AUXTAP_DECODE_BLOCK_H
#define AUXTAP_DECODE_BLOCK_H

#include "process/image.h"

/* An instruction set, and for Arm the settings of the trace unit that change what a block is. */
enum isa {
	ISA_X86_64,
	ISA_X86_32,
	ISA_X86_16,
	ISA_A64 = 4,
	ISA_A32 = 6, /* A32 and T32 differ in the lowest bit */
	ISA_T32,
	ISA_BASE_MASK = 7,

	ISA_RETURN_STACK = 8,	/* calls are remembered, so that targets can be left out */
	ISA_DECIDED_WAITS = 16, /* WFI and WFE take a decision */
	ISA_COUNT = 32
};

static inline bool isa_is_arm(unsigned int isa)
{
	return isa & ISA_A64;
}

static inline bool isa_is_64_bit(unsigned int isa)
{
	return (isa & ISA_BASE_MASK) == ISA_X86_64 || (isa & ISA_BASE_MASK) == ISA_A64;
}

/* How a block ends. */
enum block_kind {
	BLOCK_UNREAD,

	/* The next block is known from the code. */
	BLOCK_FALL, /* no branch: the block is full, or the next instruction is unreadable */
	BLOCK_JUMP,
	BLOCK_CALL,
	BLOCK_SPACE_SWITCH, /* no branch, but tracing may stop here */

	/* Only the trace can tell. */
	BLOCK_CONDITIONAL,

	/* On Arm every branch takes a decision. A direct jump is like a conditional one. */
	BLOCK_DECIDED_FALL, /* a barrier or the like, which goes on to the next instruction either
			       way */
	BLOCK_DECIDED_CALL,
	BLOCK_DECIDED_INDIRECT_JUMP,
	BLOCK_DECIDED_INDIRECT_CALL,

	/* On x86 these take a target, unless a return is compressed to a decision. */
	BLOCK_RETURN,
	BLOCK_INDIRECT_JUMP,
	BLOCK_INDIRECT_CALL,
	BLOCK_FAR, /* system calls, interrupt returns and the like */
	BLOCK_VM_ENTRY,

	/* There are no instructions. */
	BLOCK_NO_CODE,
	BLOCK_BAD_CODE,
};

/* Instructions start within this many bytes of the block's address, one for each bit of a word. */
#define BLOCK_SPAN 64

/* What an instruction set's reader finds at an address. */
struct block_shape {
	u64 starts; /* bit n is set if an instruction starts n bytes in */
	u64 target; /* of a direct branch */
	u8 size;
	bool swaps_isa; /* that branch goes from A32 to T32, or back */
	enum block_kind kind;
};

struct block_shape x86_read_block(struct cursor code, u64 address, enum isa isa);
struct block_shape arm_read_block(struct cursor code, u64 address, enum isa isa);

#endif
