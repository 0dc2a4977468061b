// SPDX-License-Identifier: GPL-2.0
#include <Zydis/Zydis.h>
#include <elf.h>
#include <stdio.h>

#include "decode/disassembly.h"

#define ARM_WORD 4

static void format_x86(struct disassembly *out, const ZydisDisassembledInstruction *x86)
{
	const ZydisDecodedOperand *first = &x86->operands[0];
	ZydisFormatter formatter;
	ZyanU64 target;

	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
				  ZYDIS_PADDING_DISABLED);
	ZydisFormatterFormatInstruction(&formatter, &x86->info, x86->operands,
					x86->info.operand_count_visible, out->text,
					sizeof(out->text), x86->runtime_address, NULL);
	out->size = x86->info.length;
	out->is_conditional = x86->info.meta.category == ZYDIS_CATEGORY_COND_BR;
	if (first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
	    ZYAN_SUCCESS(
		    ZydisCalcAbsoluteAddress(&x86->info, first, x86->runtime_address, &target)))
		out->target = target;
}

struct disassembly disassemble(struct cursor code, u64 address, u16 machine)
{
	ZydisMachineMode mode =
		machine == EM_386 ? ZYDIS_MACHINE_MODE_LONG_COMPAT_32 : ZYDIS_MACHINE_MODE_LONG_64;
	bool is_x86 = machine == EM_X86_64 || machine == EM_386;
	struct disassembly out = { .size = is_x86 ? 1 : min(code.left, ARM_WORD) };
	ZydisDisassembledInstruction x86;

	out.is_understood = is_x86 && ZYAN_SUCCESS(ZydisDisassembleATT(mode, address, code.data,
								       code.left, &x86));
	if (out.is_understood)
		format_x86(&out, &x86);
	else
		snprintf(out.text, sizeof(out.text), "%s 0x%0*" PRIx64, is_x86 ? ".byte" : ".inst",
			 2 * (int)out.size, load_le(code.data, out.size));
	return out;
}
