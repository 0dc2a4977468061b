// SPDX-License-Identifier: GPL-2.0
/* Finds the branches in x86 code, and classifies them the way Intel PT does. */
#include <Zydis/Zydis.h>

#include "decode/block.h"

#define OPCODE_MOV_TO_CR 0x22

static enum block_kind classify_transfer(const ZydisDecodedInstruction *insn,
					 enum block_kind direct, enum block_kind indirect)
{
	if (insn->raw.imm[0].is_relative)
		return direct;
	/* FF /2 and FF /4 are near; FF /3, FF /5 and the forms with a segment are far. */
	return insn->opcode == 0xff && !(insn->raw.modrm.reg & 1) ? indirect : BLOCK_FAR;
}

static enum block_kind classify(const ZydisDecodedInstruction *insn)
{
	switch (insn->mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return classify_transfer(insn, BLOCK_JUMP, BLOCK_INDIRECT_JUMP);
	case ZYDIS_MNEMONIC_CALL:
		/* A call to the next instruction only reads the IP, and the processor knows it. */
		return classify_transfer(insn, insn->raw.imm[0].value.s ? BLOCK_CALL : BLOCK_FALL,
					 BLOCK_INDIRECT_CALL);
	case ZYDIS_MNEMONIC_RET:
		return insn->opcode == 0xc2 || insn->opcode == 0xc3 ? BLOCK_RETURN : BLOCK_FAR;
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_SYSEXIT:
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_UIRET:
	case ZYDIS_MNEMONIC_VMCALL:
		return BLOCK_FAR;
	case ZYDIS_MNEMONIC_VMLAUNCH:
	case ZYDIS_MNEMONIC_VMRESUME:
		return BLOCK_VM_ENTRY;
	case ZYDIS_MNEMONIC_MOV:
		return insn->opcode_map == ZYDIS_OPCODE_MAP_0F &&
				       insn->opcode == OPCODE_MOV_TO_CR &&
				       insn->raw.modrm.reg == 3 ?
			       BLOCK_SPACE_SWITCH :
			       BLOCK_FALL;
	case ZYDIS_MNEMONIC_XBEGIN:
		return BLOCK_FALL;
	default:
		return insn->raw.imm[0].is_relative ? BLOCK_CONDITIONAL : BLOCK_FALL;
	}
}

/* The length of a branch at @code that is newer than Zydis 4.0, or 0. */
static size_t read_new_branch(struct cursor code, enum block_kind *kind)
{
	static const struct {
		u8 opcode[4], opcode_size, size;
		enum block_kind kind;
	} branches[] = {
		{ { 0xd5, 0x00, 0xa1 }, 3, 11, BLOCK_INDIRECT_JUMP }, /* JMPABS */
		{ { 0xf2, 0x0f, 0x01, 0xca }, 4, 4, BLOCK_FAR },      /* ERETS */
		{ { 0xf3, 0x0f, 0x01, 0xca }, 4, 4, BLOCK_FAR },      /* ERETU */
	};

	for (size_t i = 0; i < ARRAY_SIZE(branches); i++) {
		if (code.left >= branches[i].size &&
		    !memcmp(code.data, branches[i].opcode, branches[i].opcode_size)) {
			*kind = branches[i].kind;
			return branches[i].size;
		}
	}
	return 0;
}

static void init_decoder(ZydisDecoder *decoder, enum isa isa)
{
	if (isa == ISA_X86_64)
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	else if (isa == ISA_X86_32)
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	else
		ZydisDecoderInit(decoder, ZYDIS_MACHINE_MODE_LEGACY_16, ZYDIS_STACK_WIDTH_16);
	ZydisDecoderEnableMode(decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
}

struct block_shape x86_read_block(struct cursor code, u64 address, enum isa isa)
{
	struct block_shape shape = { .kind = BLOCK_FALL };
	ZydisDecodedInstruction insn;
	ZydisDecoder decoder;

	init_decoder(&decoder, isa);
	while (shape.kind == BLOCK_FALL && shape.size < BLOCK_SPAN) {
		size_t size;

		if (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code.data, code.left,
							       &insn))) {
			size = insn.length;
			shape.kind = classify(&insn);
			shape.target = address + shape.size + size + insn.raw.imm[0].value.s;
		} else {
			size = read_new_branch(code, &shape.kind);
			if (!size)
				break;
		}
		shape.starts |= BIT(shape.size);
		shape.size += size;
		cursor_take(&code, size);
	}
	if (!shape.starts)
		shape.kind = BLOCK_BAD_CODE;
	return shape;
}
