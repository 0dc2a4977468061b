/* SPDX-License-Identifier: GPL-2.0 */
/* A block is a run of instructions that only its last one can leave. */
#ifndef AUXTAP_DECODE_BLOCK_H
#define AUXTAP_DECODE_BLOCK_H

#include "process/image.h"

enum isa {
	ISA_X86_64,
	ISA_X86_32,
	ISA_X86_16,
	ISA_COUNT
};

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
	enum block_kind kind;
};

struct block_shape x86_read_block(struct cursor code, u64 address, enum isa isa);

#endif
