/* SPDX-License-Identifier: GPL-2.0 */
/* Random Arm programs, of each kind of branch and of instructions that only resemble one. */
#ifndef AUXTAP_TESTS_ARM_PROGRAM_H
#define AUXTAP_TESTS_ARM_PROGRAM_H

#include "perfdata/write_record.h"

enum arm_op_kind {
	ARM_PLAIN,
	ARM_SYSCALL,
	ARM_WAIT, /* plain, unless the trace unit says otherwise */
	ARM_BARRIER,
	ARM_TRANSACTION,

	ARM_CONDITIONAL,
	ARM_JUMP,
	ARM_CALL,
	ARM_RETURN,
	ARM_INDIRECT_JUMP,
	ARM_INDIRECT_CALL,
	ARM_OP_KINDS
};

struct arm_op {
	enum arm_op_kind kind;
	bool is_thumb;
	size_t offset;
	size_t target; /* the index of a direct branch's */
};

/* 32-bit code is A32 in its first half, and T32 in the other. Each half ends in a branch. */
struct arm_program {
	bool is_64_bit;
	bool has_new_branches; /* of Armv9.5 and later */
	VEC(struct arm_op) ops;
	byte_vec code;
};

/* The caller sets the two flags. The code can run at any address that is a multiple of 4. */
void arm_program_make(struct arm_program *program, size_t ops, u64 seed);
void arm_program_free(struct arm_program *program);

#endif
