/* SPDX-License-Identifier: GPL-2.0 */
/* Writes ETMv4 and ETE packets, each in a form that is picked at random from all that fit. */
#ifndef AUXTAP_TESTS_ETM_WRITER_H
#define AUXTAP_TESTS_ETM_WRITER_H

#include "decode/etm/etm.h"
#include "perfdata/write_record.h"

/* An address in T32 code has this bit set. */
#define THUMB 1

#define EXCEPTION_CALL 2
#define EXCEPTION_IRQ  14

struct etm_writer {
	struct etm_registers registers;
	bool is_64_bit;
	u64 seed;
	byte_vec bytes;

	VEC(char) atoms; /* 'E' or 'N', not written yet */
	u64 addresses[3];
	u64 uncommitted;
};

void etm_put_atom(struct etm_writer *writer, bool taken);
void etm_put_address(struct etm_writer *writer, u64 address);
void etm_put_source_address(struct etm_writer *writer, u64 address);
void etm_put_q(struct etm_writer *writer, u64 instructions, u64 next);

/* If @is_target, @address also stands for the target of the branch before it. */
void etm_put_exception(struct etm_writer *writer, u8 type, u64 address, bool is_target);

/* Both end with @address and the context, and empty the return stack. */
void etm_put_sync(struct etm_writer *writer, u64 address);
void etm_put_trace_on(struct etm_writer *writer, u64 address);

void etm_put_transaction_start(struct etm_writer *writer);
void etm_put_transaction_commit(struct etm_writer *writer);
void etm_put_transaction_failure(struct etm_writer *writer);

/* A timestamp, cycle count or other packet that does not steer the flow. */
void etm_put_aside(struct etm_writer *writer);

/* For a unit that speculates. The first is an atom by way of its opposite and a correction. */
void etm_put_mispredicted_atom(struct etm_writer *writer, bool taken);
void etm_put_cancelled_path(struct etm_writer *writer);
void etm_put_commit(struct etm_writer *writer, u64 count);

/* Writes and commits all that is left. Only @bytes must then be freed. */
void etm_writer_finish(struct etm_writer *writer);

/* Interleaves @streams, in turns of up to @longest_turn bytes, as a formatter does. */
byte_vec etm_format_frames(const byte_vec *streams, const u8 *ids, size_t count,
			   size_t longest_turn);

#endif
