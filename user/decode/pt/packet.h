/* SPDX-License-Identifier: GPL-2.0 */
/* Intel PT packets, as the Intel SDM, volume 3, chapter "Intel Processor Trace" defines them. */
#ifndef AUXTAP_DECODE_PT_PACKET_H
#define AUXTAP_DECODE_PT_PACKET_H

#include "base/cursor.h"

enum pt_packet_type {
	PT_BAD,
	PT_PAD,
	PT_TNT,
	PT_TIP,
	PT_TIP_PGE,
	PT_TIP_PGD,
	PT_FUP,
	PT_MODE_EXEC,
	PT_MODE_TSX,
	PT_PSB,
	PT_PSBEND,
	PT_OVF,
	PT_TRACESTOP,
	PT_TSC,
	PT_TMA,
	PT_MTC,
	PT_CYC,
	PT_CBR,
	PT_PIP,
	PT_VMCS,
	PT_MNT,
	PT_PTW,
	PT_EXSTOP,
	PT_MWAIT,
	PT_PWRE,
	PT_PWRX,
	PT_BBP,
	PT_BIP,
	PT_BEP,
	PT_CFE,
	PT_EVD,
	PT_TRIG,
};

#define PT_MAX_PACKET_SIZE 16
#define PT_PSB_SIZE	   16

#define PT_OPCODE_EXTENDED 0x02
#define PT_OPCODE_TIP	   0x0d /* in the low five bits */
#define PT_OPCODE_MTC	   0x59
#define PT_IP_OPCODE_MASK  0x1f

#define PT_MODE_EXEC_CS_L 1
#define PT_MODE_EXEC_CS_D 2
#define PT_MODE_TSX_ABORT 2

struct pt_packet {
	enum pt_packet_type type;
	u8 size;
	u8 ip_form;	 /* of TIP, TIP.PGE, TIP.PGD and FUP; 0 if the IP is suppressed */
	bool claims_fup; /* a FUP that follows gives this packet's IP, and is no interrupt */

	/* The first eight bytes after the opcode. For a TNT, the decisions under their stop bit. */
	u64 payload;
};

/*
 * Reads the packet at the start of @bytes, which is not empty. Returns false if it is incomplete.
 * @item_size is that of a BIP's payload between BBP and BEP, and 0 elsewhere.
 */
bool pt_read_packet(struct cursor bytes, unsigned int item_size, struct pt_packet *packet);

/* The first PSB in @bytes, or NULL. */
const u8 *pt_find_psb(struct cursor bytes);

/* The size of an IP packet's payload for each form, a nibble each; forms 5 and 7 are reserved. */
static inline unsigned int pt_ip_size(unsigned int form)
{
	return (0x08066420 >> (4 * form)) & 0xf;
}

/* The IP that @payload, of which the bytes past the form's size are ignored, stands for. */
static inline u64 pt_expand_ip(unsigned int form, u64 payload, u64 last_ip)
{
	static const u64 replaced[8] = { 0, 0xffff, 0xffffffff, 0, 0xffffffffffff, 0, UINT64_MAX };

	if (form == 3)
		return sign_extend(payload, 48);
	return (last_ip & ~replaced[form]) | (payload & replaced[form]);
}

#endif
