/* SPDX-License-Identifier: GPL-2.0 */
/* Instructions as text. */
#ifndef AUXTAP_DECODE_DISASSEMBLY_H
#define AUXTAP_DECODE_DISASSEMBLY_H

#include "base/cursor.h"

struct disassembly {
	unsigned int size;
	bool is_understood;
	bool is_conditional;
	u64 target; /* of a direct branch, or 0 */
	char text[128];
};

/*
 * The instruction at the start of @code, which is not empty and ends no earlier than it. @machine
 * is ELF's. Anything but x86 code comes out as a number, of an Arm instruction's size at most.
 */
struct disassembly disassemble(struct cursor code, u64 address, u16 machine);

#endif
