// SPDX-License-Identifier: GPL-2.0
#include "decode/pt/packet.h"

#define MAX_CYC_SIZE	  10
#define TMA_RESERVED_BITS 0xfe00ff0000ULL

static const u8 psb[PT_PSB_SIZE] = { 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82,
				     2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82 };

struct opcode {
	u8 type;
	u8 size;
	bool claims_fup;
};

/* By the byte after PT_OPCODE_EXTENDED. */
static const struct opcode extended_opcodes[256] = {
	[0x03] = { PT_CBR, 4 },		  [0x12] = { PT_PTW, 6 },
	[0x13] = { PT_CFE, 4 },		  [0x22] = { PT_PWRE, 4 },
	[0x23] = { PT_PSBEND, 2 },	  [0x32] = { PT_PTW, 10 },
	[0x33] = { PT_BEP, 2 },		  [0x43] = { PT_PIP, 8 },
	[0x53] = { PT_EVD, 11 },	  [0x62] = { PT_EXSTOP, 2 },
	[0x63] = { PT_BBP, 3 },		  [0x73] = { PT_TMA, 7 },
	[0x82] = { PT_PSB, PT_PSB_SIZE }, [0x83] = { PT_TRACESTOP, 2 },
	[0x92] = { PT_PTW, 6, true },	  [0xa2] = { PT_PWRX, 7 },
	[0xa3] = { PT_TNT, 8 },		  [0xb2] = { PT_PTW, 10, true },
	[0xb3] = { PT_BEP, 2, true },	  [0xc2] = { PT_MWAIT, 10 },
	[0xc3] = { PT_MNT, 11 },	  [0xc8] = { PT_VMCS, 7 },
	[0xe2] = { PT_EXSTOP, 2, true },  [0xf3] = { PT_OVF, 2 },
};

/* Completes a packet of a known size. Returns false if @bytes is shorter. */
static bool take(struct cursor bytes, struct pt_packet *packet, enum pt_packet_type type,
		 size_t opcode_size, size_t size)
{
	if (bytes.left < size)
		return false;
	packet->type = type;
	packet->size = size;
	packet->payload = load_le(bytes.data + opcode_size, min(size - opcode_size, sizeof(u64)));
	return true;
}

static bool take_bad(struct cursor bytes, struct pt_packet *packet)
{
	return take(bytes, packet, PT_BAD, 1, 1);
}

static bool read_extended(struct cursor bytes, struct pt_packet *packet)
{
	struct opcode opcode;

	if (bytes.left < 2)
		return false;
	opcode = extended_opcodes[bytes.data[1]];
	if (opcode.type == PT_BAD)
		return take_bad(bytes, packet);
	if (!take(bytes, packet, opcode.type, opcode.type == PT_MNT ? 3 : 2, opcode.size))
		return false;
	packet->claims_fup =
		opcode.claims_fup || (opcode.type == PT_CFE && (packet->payload & 0x80));

	if ((opcode.type == PT_PSB && memcmp(bytes.data, psb, sizeof(psb)) != 0) ||
	    (opcode.type == PT_MNT && bytes.data[2] != 0x88) ||
	    (opcode.type == PT_TNT && !packet->payload))
		return take_bad(bytes, packet);
	/* In a guest with a scaled or offset TSC, TMA is garbage and a byte too long (erratum
	 * SKZ84). */
	if (opcode.type == PT_TMA && (packet->payload & TMA_RESERVED_BITS))
		return take(bytes, packet, PT_PAD, 2, opcode.size + 1);
	return true;
}

static bool read_cyc(struct cursor bytes, struct pt_packet *packet)
{
	bool more = bytes.data[0] & 4;
	u64 cycles = bytes.data[0] >> 3;
	size_t size = 1;

	/* An OVF can take the place of a CYC's later bytes (erratum SKD007). */
	if (more && bytes.left > 1 && bytes.data[1] == PT_OPCODE_EXTENDED) {
		if (bytes.left == 2)
			return false;
		more = extended_opcodes[bytes.data[2]].type != PT_OVF;
	}
	for (; more; size++) {
		if (size == MAX_CYC_SIZE)
			return take_bad(bytes, packet);
		if (size == bytes.left)
			return false;
		more = bytes.data[size] & 1;
		cycles |= (u64)(bytes.data[size] >> 1) << (7 * size - 2);
	}
	*packet = (struct pt_packet){ .type = PT_CYC, .size = size, .payload = cycles };
	return true;
}

static bool read_ip(struct cursor bytes, struct pt_packet *packet, enum pt_packet_type type)
{
	packet->ip_form = bytes.data[0] >> 5;
	if (packet->ip_form && !pt_ip_size(packet->ip_form))
		return take_bad(bytes, packet);
	return take(bytes, packet, type, 1, 1 + pt_ip_size(packet->ip_form));
}

static bool read_mode(struct cursor bytes, struct pt_packet *packet)
{
	static const u8 leaves[8] = { PT_MODE_EXEC, PT_MODE_TSX };

	if (!take(bytes, packet, PT_BAD, 1, 2))
		return false;
	packet->type = leaves[packet->payload >> 5];
	if (packet->type == PT_BAD)
		return take_bad(bytes, packet);
	/* A transaction that aborts really does branch. */
	packet->claims_fup = packet->type == PT_MODE_EXEC || !(packet->payload & PT_MODE_TSX_ABORT);
	return true;
}

static bool read_trig(struct cursor bytes, struct pt_packet *packet)
{
	if (bytes.left < 2)
		return false;
	packet->claims_fup = bytes.data[1] & 0x80;
	return take(bytes, packet, PT_TRIG, 1, bytes.data[1] & 0x40 ? 5 : 3);
}

bool pt_read_packet(struct cursor bytes, unsigned int item_size, struct pt_packet *packet)
{
	u8 first = bytes.data[0];

	*packet = (struct pt_packet){};
	if (first == PT_OPCODE_EXTENDED)
		return read_extended(bytes, packet);
	if (item_size && (first & 7) == 4)
		return take(bytes, packet, PT_BIP, 1, 1 + item_size);
	if (!(first & 1)) {
		*packet = (struct pt_packet){ .type = first ? PT_TNT : PT_PAD,
					      .size = 1,
					      .payload = first >> 1 };
		return true;
	}
	if ((first & 3) == 3)
		return read_cyc(bytes, packet);

	switch (first & PT_IP_OPCODE_MASK) {
	case PT_OPCODE_TIP:
		return read_ip(bytes, packet, PT_TIP);
	case 0x11:
		return read_ip(bytes, packet, PT_TIP_PGE);
	case 0x01:
		return read_ip(bytes, packet, PT_TIP_PGD);
	case 0x1d:
		return read_ip(bytes, packet, PT_FUP);
	}
	switch (first) {
	case 0x19:
		return take(bytes, packet, PT_TSC, 1, 8);
	case PT_OPCODE_MTC:
		return take(bytes, packet, PT_MTC, 1, 2);
	case 0x99:
		return read_mode(bytes, packet);
	case 0xd9:
		return read_trig(bytes, packet);
	}
	return take_bad(bytes, packet);
}

const u8 *pt_find_psb(struct cursor bytes)
{
	const u8 *found = bytes.left ? memmem(bytes.data, bytes.left, psb, sizeof(psb)) : NULL;

	/* The payload before a PSB can end like one, but no packet after it can begin like one. */
	while (found && bytes.data + bytes.left - found >= PT_PSB_SIZE + 2 &&
	       !memcmp(found + PT_PSB_SIZE, psb, 2))
		found += 2;
	return found;
}
