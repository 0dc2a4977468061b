// SPDX-License-Identifier: GPL-2.0
/* The packets' binary formats, and IP compression. */
#include "qemu/osdep.h"
#include "unit.h"

#define OPCODE_ESCAPE 0x02
#define OPCODE_CYC    0x03
#define OPCODE_TSC    0x19
#define OPCODE_MTC    0x59
#define OPCODE_MODE   0x99

#define EXTENDED(opcode) (OPCODE_ESCAPE | (opcode) << 8)
#define OPCODE_CBR	 EXTENDED(0x03)
#define OPCODE_PIP	 EXTENDED(0x43)
#define OPCODE_TMA	 EXTENDED(0x73)
#define HALF_PSB	 0x8202820282028202ULL

/* The IPBytes field, in the opcode's top three bits. */
enum ip_form {
	IP_SUPPRESSED = 0,
	IP_UPDATE_16 = 1,
	IP_UPDATE_32 = 2,
	IP_SIGN_EXTEND_48 = 3,
	IP_FULL = 6,
};

static const unsigned int ip_form_sizes[] = {
	[IP_SUPPRESSED] = 0,	 [IP_UPDATE_16] = 2, [IP_UPDATE_32] = 4,
	[IP_SIGN_EXTEND_48] = 6, [IP_FULL] = 8,
};

static enum ip_form shortest_form(const struct pt_encoder *encoder, uint64_t ip)
{
	uint64_t changed = encoder->have_last_ip ? ip ^ encoder->last_ip : UINT64_MAX;

	if (!(changed >> 16))
		return IP_UPDATE_16;
	if (!(changed >> 32))
		return IP_UPDATE_32;
	return (uint64_t)sextract64(ip, 0, 48) == ip ? IP_SIGN_EXTEND_48 : IP_FULL;
}

/* For when the decoder may not have seen the last IP. */
void pt_packet_forget_ip(struct pt_unit *pt)
{
	pt->encoder.have_last_ip = false;
}

void pt_packet_psb(struct pt_unit *pt)
{
	pt->regs.packet_byte_cnt = 0;
	pt->encoder = (struct pt_encoder){ .last_ip = 0, .have_last_ip = true };
	pt_output_put(pt, HALF_PSB, 8);
	pt_output_put(pt, HALF_PSB, 8);
}

void pt_packet_bare(struct pt_unit *pt, enum pt_bare_packet packet)
{
	pt_output_put(pt, EXTENDED(packet), 2);
}

/* The one-byte form: up to six bits below a leading 1. */
void pt_packet_tnt(struct pt_unit *pt, uint8_t branches)
{
	pt_output_put(pt, branches << 1, 1);
}

void pt_packet_ip(struct pt_unit *pt, enum pt_ip_packet packet, uint64_t ip)
{
	enum ip_form form = shortest_form(&pt->encoder, ip);

	pt->encoder = (struct pt_encoder){ .last_ip = ip, .have_last_ip = true };
	pt_output_put(pt, packet | form << 5, 1);
	pt_output_put(pt, ip, ip_form_sizes[form]);
}

void pt_packet_suppressed_ip(struct pt_unit *pt, enum pt_ip_packet packet)
{
	pt_output_put(pt, packet | IP_SUPPRESSED << 5, 1);
}

void pt_packet_mode_exec(struct pt_unit *pt, enum pt_exec_mode mode)
{
	pt_output_put(pt, OPCODE_MODE | mode << 8, 2);
}

/* CR3[51:5], above a bit that marks VMX guests. */
void pt_packet_pip(struct pt_unit *pt, uint64_t cr3)
{
	pt_output_put(pt, OPCODE_PIP | extract64(cr3, 5, 47) << 17, 8);
}

void pt_packet_tsc(struct pt_unit *pt, uint64_t tsc)
{
	pt_output_put(pt, OPCODE_TSC | tsc << 8, 8);
}

void pt_packet_tma(struct pt_unit *pt, uint64_t crystal, unsigned int fast_counter)
{
	pt_output_put(
		pt, OPCODE_TMA | extract64(crystal, 0, 16) << 16 | (uint64_t)fast_counter << 40, 7);
}

void pt_packet_cbr(struct pt_unit *pt, uint8_t ratio)
{
	pt_output_put(pt, OPCODE_CBR | ratio << 16, 4);
}

void pt_packet_mtc(struct pt_unit *pt, uint8_t periods)
{
	pt_output_put(pt, OPCODE_MTC | periods << 8, 2);
}

/* Five bits in the first byte and seven in each further one; a flag says that more follow. */
void pt_packet_cyc(struct pt_unit *pt, uint64_t cycles)
{
	uint64_t rest = cycles >> 5;

	pt_output_put(pt, OPCODE_CYC | (rest != 0) << 2 | cycles << 3, 1);
	for (; rest; rest >>= 7)
		pt_output_put(pt, (rest >> 7 != 0) | rest << 1, 1);
}
