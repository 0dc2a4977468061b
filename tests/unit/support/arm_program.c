// SPDX-License-Identifier: GPL-2.0
#include "arm_program.h"
#include "../unit.h"

enum set {
	A64,
	A64_NEW,
	A32,
	T16,
	T32
};

/* How a direct branch holds its displacement. */
enum form {
	FIELD,	  /* in words for A64 and A32, and else in halfwords */
	TO_THUMB, /* BLX in A32 */
	FORWARD,  /* CBZ in T32 */
	WIDE_CONDITIONAL,
	WIDE,
	TO_ARM, /* BLX in T32 */
};

struct encoding {
	enum set set;
	enum arm_op_kind kind;
	u32 bits;
	u8 width; /* of the displacement in bits, as a signed number of bytes */
	u8 shift; /* of a FIELD */
	enum form form;
};

static const struct encoding encodings[] = {
	{ A64, ARM_PLAIN, 0xd503201f }, /* nop */
	{ A64, ARM_PLAIN, 0x91000400 }, /* add x0, x0, #1 */
	{ A64, ARM_PLAIN, 0x58000040 }, /* ldr x0, literal */
	{ A64, ARM_PLAIN, 0xd5033f9f }, /* dsb sy */
	{ A64, ARM_PLAIN, 0xd503245f }, /* bti c */
	{ A64, ARM_PLAIN, 0xd50323bf }, /* autiasp */
	{ A64, ARM_SYSCALL, 0xd4000001 },
	{ A64, ARM_WAIT, 0xd503207f }, /* wfi */
	{ A64, ARM_WAIT, 0xd503205f }, /* wfe */
	{ A64, ARM_WAIT, 0xd5031020 }, /* wfit x0 */
	{ A64, ARM_BARRIER, 0xd5033fdf },
	{ A64, ARM_TRANSACTION, 0xd5233060 },
	{ A64, ARM_CONDITIONAL, 0x54000001, 21, 5 },	 /* b.ne */
	{ A64, ARM_CONDITIONAL, 0x54000011, 21, 5 },	 /* bc.ne */
	{ A64, ARM_CONDITIONAL, 0xb5000003, 21, 5 },	 /* cbnz x3 */
	{ A64, ARM_CONDITIONAL, 0x36180003, 16, 5 },	 /* tbz w3, #3 */
	{ A64_NEW, ARM_CONDITIONAL, 0xf4010000, 11, 5 }, /* cbgt x0, x1 */
	{ A64_NEW, ARM_CONDITIONAL, 0x75c08000, 11, 5 }, /* cbeq w0, #1 */
	{ A64, ARM_JUMP, 0x14000000, 28 },
	{ A64, ARM_CALL, 0x94000000, 28 },
	{ A64, ARM_RETURN, 0xd65f03c0 },
	{ A64, ARM_RETURN, 0xd65f0fff },	/* retab */
	{ A64_NEW, ARM_RETURN, 0x5500003f },	/* retaasppc */
	{ A64_NEW, ARM_RETURN, 0xd65f0be1 },	/* retaasppcr x1 */
	{ A64, ARM_INDIRECT_JUMP, 0xd61f0220 }, /* br x17 */
	{ A64, ARM_INDIRECT_JUMP, 0xd71f0a30 }, /* braa x17, x16 */
	{ A64, ARM_INDIRECT_JUMP, 0xd69f03e0 }, /* eret */
	{ A64, ARM_INDIRECT_CALL, 0xd63f0020 }, /* blr x1 */
	{ A64, ARM_INDIRECT_CALL, 0xd63f083f }, /* blraaz x1 */

	{ A32, ARM_PLAIN, 0xe320f000 }, /* nop */
	{ A32, ARM_PLAIN, 0xe1a0000f }, /* mov r0, pc */
	{ A32, ARM_PLAIN, 0xe129f000 }, /* msr cpsr_fc, r0 */
	{ A32, ARM_PLAIN, 0xe92d8010 }, /* push {r4, pc} */
	{ A32, ARM_PLAIN, 0xf5d0f000 }, /* pld [r0] */
	{ A32, ARM_PLAIN, 0xe710f211 }, /* sdiv r0, r1, r2 */
	{ A32, ARM_SYSCALL, 0xef000000 },
	{ A32, ARM_WAIT, 0xe320f003 },
	{ A32, ARM_BARRIER, 0xf57ff06f },
	{ A32, ARM_CONDITIONAL, 0x1a000000, 26 },
	{ A32, ARM_JUMP, 0xea000000, 26 },
	{ A32, ARM_CALL, 0xeb000000, 26 },
	{ A32, ARM_CALL, 0xfa000000, 26, .form = TO_THUMB },
	{ A32, ARM_RETURN, 0xe12fff1e },	/* bx lr */
	{ A32, ARM_RETURN, 0xe8bd8010 },	/* pop {r4, pc} */
	{ A32, ARM_RETURN, 0xe49df004 },	/* ldr pc, [sp], #4 */
	{ A32, ARM_RETURN, 0xe1a0f00e },	/* mov pc, lr */
	{ A32, ARM_INDIRECT_JUMP, 0x908ff100 }, /* addls pc, pc, r0, lsl #2 */
	{ A32, ARM_INDIRECT_JUMP, 0xe79ff100 }, /* ldr pc, [pc, r0, lsl #2] */
	{ A32, ARM_INDIRECT_JUMP, 0xe25ef004 }, /* subs pc, lr, #4 */
	{ A32, ARM_INDIRECT_JUMP, 0xf8bd0a00 }, /* rfeia sp! */
	{ A32, ARM_INDIRECT_CALL, 0xe12fff33 }, /* blx r3 */

	{ T16, ARM_PLAIN, 0xbf00 },	/* nop */
	{ T16, ARM_PLAIN, 0xbf18 },	/* it ne */
	{ T16, ARM_PLAIN, 0x4678 },	/* mov r0, pc */
	{ T16, ARM_PLAIN, 0xbc10 },	/* pop {r4} */
	{ T32, ARM_PLAIN, 0xf8d0e770 }, /* ldr.w lr, [r0, #0x770] */
	{ T32, ARM_PLAIN, 0xf890f000 }, /* pld [r0] */
	{ T32, ARM_PLAIN, 0xf3bf8f5f }, /* dmb sy */
	{ T16, ARM_SYSCALL, 0xdf00 },
	{ T16, ARM_WAIT, 0xbf30 },
	{ T32, ARM_WAIT, 0xf3af8002 },
	{ T32, ARM_BARRIER, 0xf3bf8f6f },
	{ T16, ARM_CONDITIONAL, 0xd100, 9 },
	{ T16, ARM_CONDITIONAL, 0xb900, 8, .form = FORWARD },
	{ T32, ARM_CONDITIONAL, 0xf0408000, 21, .form = WIDE_CONDITIONAL },
	{ T16, ARM_JUMP, 0xe000, 12 },
	{ T32, ARM_JUMP, 0xf0009000, 25, .form = WIDE },
	{ T32, ARM_CALL, 0xf000d000, 25, .form = WIDE },
	{ T32, ARM_CALL, 0xf000c000, 25, .form = TO_ARM },
	{ T16, ARM_RETURN, 0x4770 },		/* bx lr */
	{ T16, ARM_RETURN, 0xbd10 },		/* pop {r4, pc} */
	{ T32, ARM_RETURN, 0xe8bd8ff0 },	/* pop.w {r4-r11, pc} */
	{ T32, ARM_RETURN, 0xf85dfb04 },	/* ldr.w pc, [sp], #4 */
	{ T16, ARM_INDIRECT_JUMP, 0x4687 },	/* mov pc, r0 */
	{ T16, ARM_INDIRECT_JUMP, 0x4487 },	/* add pc, r0 */
	{ T32, ARM_INDIRECT_JUMP, 0xe8dff010 }, /* tbh [pc, r0, lsl #1] */
	{ T32, ARM_INDIRECT_JUMP, 0xf3de8f04 }, /* subs pc, lr, #4 */
	{ T16, ARM_INDIRECT_CALL, 0x4798 },	/* blx r3 */
};

static const u8 weights[ARM_OP_KINDS] = {
	[ARM_PLAIN] = 50,      [ARM_SYSCALL] = 1,	[ARM_WAIT] = 1,		 [ARM_BARRIER] = 1,
	[ARM_TRANSACTION] = 1, [ARM_CONDITIONAL] = 20,	[ARM_JUMP] = 3,		 [ARM_CALL] = 10,
	[ARM_RETURN] = 9,      [ARM_INDIRECT_JUMP] = 2, [ARM_INDIRECT_CALL] = 2,
};

static bool belongs(const struct arm_program *program, enum set set, bool is_thumb)
{
	if (program->is_64_bit)
		return set == A64 || (set == A64_NEW && program->has_new_branches);
	return is_thumb ? set >= T16 : set == A32;
}

static const struct encoding *pick_encoding(const struct arm_program *program, bool is_thumb,
					    bool must_leave, u64 *seed)
{
	for (;;) {
		enum arm_op_kind kind = 0;

		for (s64 left = random_below(seed, 100); (left -= weights[kind]) >= 0;)
			kind++;
		for (int tries = 0; tries < 500; tries++) {
			const struct encoding *encoding =
				&encodings[random_below(seed, ARRAY_SIZE(encodings))];

			if (encoding->kind == (must_leave ? ARM_RETURN : kind) &&
			    belongs(program, encoding->set, is_thumb))
				return encoding;
		}
	}
}

static s64 displacement(const struct encoding *encoding, size_t from, size_t to)
{
	if (encoding->set <= A64_NEW)
		return to - from;
	if (encoding->set == A32)
		return to - (from + 8);
	return to - ((from + 4) & (encoding->form == TO_ARM ? ~3 : ~0));
}

static u32 bits_of(s64 value, unsigned int low, unsigned int count)
{
	return value >> low & (BIT(count) - 1);
}

static u32 place_displacement(const struct encoding *encoding, s64 by)
{
	unsigned int unit = encoding->set >= T16 ? 1 : 2;
	u32 sign = by < 0;

	switch (encoding->form) {
	case FIELD:
		return bits_of(by, unit, encoding->width - unit) << encoding->shift;
	case TO_THUMB:
		return bits_of(by, 1, 1) << 24 | bits_of(by, 2, 24);
	case FORWARD:
		return bits_of(by, 6, 1) << 9 | bits_of(by, 1, 5) << 3;
	case WIDE_CONDITIONAL:
		return sign << 26 | bits_of(by, 12, 6) << 16 | bits_of(by, 18, 1) << 13 |
		       bits_of(by, 19, 1) << 11 | bits_of(by, 1, 11);
	default:
		return sign << 26 | bits_of(by, 12, 10) << 16 | (bits_of(~by, 23, 1) ^ sign) << 13 |
		       (bits_of(~by, 22, 1) ^ sign) << 11 | bits_of(by, 1, 11);
	}
}

/* Picks a target within reach, and returns the bits for it. */
static u32 aim(struct arm_program *program, size_t index, const struct encoding *encoding,
	       u64 *seed)
{
	struct arm_op *op = &program->ops.items[index];
	bool to_thumb = op->is_thumb ^ (encoding->form == TO_THUMB || encoding->form == TO_ARM);
	s64 reach = BIT(encoding->width - 1), span = min((size_t)reach, program->ops.count), by;

	do {
		op->target = index - span + random_below(seed, 2 * span);
		by = op->target < program->ops.count &&
				     program->ops.items[op->target].is_thumb == to_thumb ?
			     displacement(encoding, op->offset,
					  program->ops.items[op->target].offset) :
			     reach;
	} while (by >= reach || by < (encoding->form == FORWARD ? 0 : -reach));
	return place_displacement(encoding, by);
}

void arm_program_make(struct arm_program *program, size_t ops, u64 seed)
{
	__autofree const struct encoding **chosen = xcalloc(ops, sizeof(*chosen));
	size_t offset = 0;

	for (size_t i = 0; i < ops; i++) {
		bool is_thumb = !program->is_64_bit && i >= ops / 2;

		chosen[i] =
			pick_encoding(program, is_thumb, i + 1 == ops / 2 || i + 3 >= ops, &seed);
		vec_push(&program->ops, (struct arm_op){ chosen[i]->kind, is_thumb, offset });
		offset += chosen[i]->set == T16 ? 2 : 4;
	}
	for (size_t i = 0; i < ops; i++) {
		u32 bits = chosen[i]->bits |
			   (chosen[i]->width ? aim(program, i, chosen[i], &seed) : 0);

		/* A wide T32 instruction is two halfwords, the upper one first. */
		bits = htole32(chosen[i]->set == T32 ? bits << 16 | bits >> 16 : bits);
		bytes_put(&program->code, &bits, chosen[i]->set == T16 ? 2 : 4);
	}
	/* OpenCSD reads four bytes for every instruction. */
	bytes_put_u32(&program->code, 0);
}

void arm_program_free(struct arm_program *program)
{
	vec_free(&program->ops);
	vec_free(&program->code);
}
