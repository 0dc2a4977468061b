// SPDX-License-Identifier: GPL-2.0
/* Finds the instructions in A64, A32 and T32 code that ETMv4 and ETE give a decision for. */
#include "decode/block.h"

/* Where a direct branch has its displacement. */
enum target_form {
	NOT_DIRECT,
	A64_IMM26,
	A64_IMM19,
	A64_IMM14,
	A64_IMM9,
	A32_IMM24,
	A32_TO_T32,
	T32_IMM8,
	T32_IMM11,
	T32_FORWARD,
	T32_IMM20,
	T32_IMM24,
	T32_TO_A32,
};

struct encoding {
	u32 mask;
	u32 value;
	u8 kind;
	u8 form;
	bool is_wait;
};

#define JUMP	      BLOCK_CONDITIONAL
#define CALL	      BLOCK_DECIDED_CALL
#define JUMP_REGISTER BLOCK_DECIDED_INDIRECT_JUMP
#define CALL_REGISTER BLOCK_DECIDED_INDIRECT_CALL
#define BARRIER	      BLOCK_DECIDED_FALL
#define WAIT	      BLOCK_DECIDED_FALL, NOT_DIRECT, true
#define OTHER	      BLOCK_FALL

/* In each table the first match counts, and the last entry matches anything. */
static const struct encoding a64_encodings[] = {
	{ 0xff000000, 0x54000000, JUMP, A64_IMM19 }, /* B.cond, BC.cond */
	{ 0xfc000000, 0x14000000, JUMP, A64_IMM26 }, /* B */
	{ 0xfc000000, 0x94000000, CALL, A64_IMM26 }, /* BL */
	{ 0x7e000000, 0x34000000, JUMP, A64_IMM19 }, /* CBZ, CBNZ */
	{ 0x7e000000, 0x36000000, JUMP, A64_IMM14 }, /* TBZ, TBNZ */
	{ 0xfeff0000, 0xd63f0000, CALL_REGISTER },   /* BLR, with and without authentication */
	{ 0xfeff0000, 0xd6bf0000, OTHER },	     /* DRPS */
	{ 0xfe1f0000, 0xd61f0000, JUMP_REGISTER },   /* BR, RET and ERET, likewise */
	{ 0xffc0001f, 0x5500001f, JUMP_REGISTER },   /* RETAASPPC, RETABSPPC */
	{ 0x7e000000, 0x74000000, JUMP, A64_IMM9 },  /* CBcc, CBBcc, CBHcc */
	{ 0xfffff0ff, 0xd50330df, BARRIER },	     /* ISB */
	{ 0xffffffe0, 0xd5233060, BARRIER },	     /* TSTART */
	{ 0xffffffdf, 0xd503205f, WAIT },	     /* WFE, WFI */
	{ 0xffffffc0, 0xd5031000, WAIT },	     /* WFET, WFIT */
	{ 0, 0, OTHER },
};

static const struct encoding a32_encodings[] = {
	{ 0xfe000000, 0xfa000000, CALL, A32_TO_T32 }, /* BLX */
	{ 0xfe500000, 0xf8100000, JUMP_REGISTER },    /* RFE */
	{ 0xfffffff0, 0xf57ff060, BARRIER },	      /* ISB */
	{ 0xf0000000, 0xf0000000, OTHER },	      /* the rest of what has no condition */
	{ 0x0f000000, 0x0a000000, JUMP, A32_IMM24 },  /* B */
	{ 0x0f000000, 0x0b000000, CALL, A32_IMM24 },  /* BL */
	{ 0x0ffffff0, 0x012fff30, CALL_REGISTER },    /* BLX */
	{ 0x0ffffff0, 0x012fff10, JUMP_REGISTER },    /* BX */
	{ 0x0ffffff0, 0x012fff20, JUMP_REGISTER },    /* BXJ */
	{ 0x0fffffff, 0x0160006e, JUMP_REGISTER },    /* ERET */
	{ 0x0ffffffe, 0x0320f002, WAIT },	      /* WFE, WFI */
	{ 0x0e108000, 0x08108000, JUMP_REGISTER },    /* LDM with PC */
	{ 0x0e000010, 0x06000010, OTHER },	      /* media instructions */
	{ 0x0c50f000, 0x0410f000, JUMP_REGISTER },    /* LDR PC */
	{ 0x0d800000, 0x01000000, OTHER }, /* comparisons, hints and the like write no register */
	{ 0x0e000090, 0x00000090, OTHER }, /* multiplies, and the extra loads and stores */
	{ 0x0c00f000, 0x0000f000, JUMP_REGISTER }, /* data processing into PC */
	{ 0, 0, OTHER },
};

static const struct encoding t16_encodings[] = {
	{ 0xfe00, 0xde00, OTHER },	       /* UDF, SVC */
	{ 0xf000, 0xd000, JUMP, T32_IMM8 },    /* Bcc */
	{ 0xf800, 0xe000, JUMP, T32_IMM11 },   /* B */
	{ 0xf500, 0xb100, JUMP, T32_FORWARD }, /* CBZ, CBNZ */
	{ 0xff80, 0x4780, CALL_REGISTER },     /* BLX */
	{ 0xff80, 0x4700, JUMP_REGISTER },     /* BX */
	{ 0xfd87, 0x4487, JUMP_REGISTER },     /* ADD PC, MOV PC */
	{ 0xff00, 0xbd00, JUMP_REGISTER },     /* POP with PC */
	{ 0xffef, 0xbf20, WAIT },	       /* WFE, WFI */
	{ 0, 0, OTHER },
};

/* The first halfword is on top. */
static const struct encoding t32_encodings[] = {
	{ 0xfffffff0, 0xf3bf8f60, BARRIER },	   /* ISB */
	{ 0xfffffffe, 0xf3af8002, WAIT },	   /* WFE, WFI */
	{ 0xffe0d000, 0xf3c08000, JUMP_REGISTER }, /* BXJ, SUBS PC, ERET */
	{ 0xfb80d000, 0xf3808000,
	  OTHER }, /* other control instructions, in place of two conditions */
	{ 0xf800d000, 0xf0008000, JUMP, T32_IMM20 },  /* Bcc */
	{ 0xf800d000, 0xf0009000, JUMP, T32_IMM24 },  /* B */
	{ 0xf800d000, 0xf000d000, CALL, T32_IMM24 },  /* BL */
	{ 0xf800d001, 0xf000c000, CALL, T32_TO_A32 }, /* BLX */
	{ 0xfff0ffe0, 0xe8d0f000, JUMP_REGISTER },    /* TBB, TBH */
	{ 0xfe508000, 0xe8108000, JUMP_REGISTER },    /* LDM with PC, RFE */
	{ 0xff70f000, 0xf850f000, JUMP_REGISTER },    /* LDR PC */
	{ 0, 0, OTHER },
};

static u64 field(u32 insn, unsigned int low, unsigned int bits)
{
	return insn >> low & (BIT(bits) - 1);
}

static u64 t32_long_displacement(u32 insn)
{
	u64 sign = field(insn, 26, 1);
	u64 top = sign << 2 | (field(insn, 13, 1) == sign) << 1 | (field(insn, 11, 1) == sign);

	return sign_extend(top << 21 | field(insn, 16, 10) << 11 | field(insn, 0, 11), 24) << 1;
}

static u64 t32_conditional_displacement(u32 insn)
{
	u64 top = field(insn, 26, 1) << 2 | field(insn, 11, 1) << 1 | field(insn, 13, 1);

	return sign_extend(top << 17 | field(insn, 16, 6) << 11 | field(insn, 0, 11), 20) << 1;
}

/* A32 counts from two instructions on, and T32 from four bytes on. */
static u64 target_of(u32 insn, u64 address, enum target_form form)
{
	switch (form) {
	case A64_IMM26:
		return address + (sign_extend(insn, 26) << 2);
	case A64_IMM19:
		return address + (sign_extend(insn >> 5, 19) << 2);
	case A64_IMM14:
		return address + (sign_extend(insn >> 5, 14) << 2);
	case A64_IMM9:
		return address + (sign_extend(insn >> 5, 9) << 2);
	case A32_IMM24:
		return address + 8 + (sign_extend(insn, 24) << 2);
	case A32_TO_T32:
		return address + 8 + (sign_extend(insn, 24) << 2) + (field(insn, 24, 1) << 1);
	case T32_IMM8:
		return address + 4 + (sign_extend(insn, 8) << 1);
	case T32_IMM11:
		return address + 4 + (sign_extend(insn, 11) << 1);
	case T32_FORWARD:
		return address + 4 + (field(insn, 9, 1) << 6 | field(insn, 3, 5) << 1);
	case T32_IMM20:
		return address + 4 + t32_conditional_displacement(insn);
	case T32_IMM24:
		return address + 4 + t32_long_displacement(insn);
	case T32_TO_A32:
		return ((address + 4) & ~3ULL) + t32_long_displacement(insn);
	default:
		return 0;
	}
}

/* Reads one instruction, and returns the table for it. */
static const struct encoding *fetch(struct cursor *code, enum isa base, u32 *insn)
{
	static const struct encoding other = { 0, 0, OTHER };

	if (base != ISA_T32) {
		*insn = cursor_u32(code);
		if (base == ISA_A32)
			return a32_encodings;
		/* All A64 branches and system instructions are in one of its eight main groups. */
		return field(*insn, 26, 3) == 5 ? a64_encodings : &other;
	}
	*insn = cursor_le(code, sizeof(u16));
	if (*insn < 0xe800)
		return t16_encodings;
	*insn = *insn << 16 | cursor_le(code, sizeof(u16));
	return t32_encodings;
}

struct block_shape arm_read_block(struct cursor code, u64 address, enum isa isa)
{
	struct block_shape shape = { .kind = BLOCK_FALL };
	const u8 *first = code.data;

	while (shape.kind == BLOCK_FALL && shape.size < BLOCK_SPAN) {
		u32 insn;
		const struct encoding *encoding = fetch(&code, isa & ISA_BASE_MASK, &insn);

		if (code.overrun)
			break;
		while ((insn & encoding->mask) != encoding->value)
			encoding++;
		if (!encoding->is_wait || (isa & ISA_DECIDED_WAITS))
			shape.kind = encoding->kind;
		shape.target = target_of(insn, address + shape.size, encoding->form);
		shape.swaps_isa = encoding->form == A32_TO_T32 || encoding->form == T32_TO_A32;
		shape.starts |= BIT(shape.size);
		shape.size = code.data - first;
	}
	if (!shape.starts)
		shape.kind = BLOCK_BAD_CODE;
	return shape;
}
