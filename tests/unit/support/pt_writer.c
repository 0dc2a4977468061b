// SPDX-License-Identifier: GPL-2.0
#include <intel-pt.h>

#include "../unit.h"
#include "pt_writer.h"

#define ROOM_FOR_A_PACKET 32

static struct pt_config config_for(struct cursor bytes)
{
	struct pt_config config;

	pt_config_init(&config);
	config.begin = (u8 *)bytes.data;
	config.end = config.begin + bytes.left;
	return config;
}

void put_bytes(struct pt_writer *writer, const char *bytes, size_t size)
{
	vec_append(&writer->bytes, bytes, size);
}

static void put(struct pt_writer *writer, struct pt_packet packet)
{
	char room[ROOM_FOR_A_PACKET];
	struct pt_config config = config_for(cursor_over(room, sizeof(room)));
	struct pt_encoder *encoder = pt_alloc_encoder(&config);
	int size = pt_enc_next(encoder, &packet);

	pt_free_encoder(encoder);
	assert_true(size > 0);
	put_bytes(writer, room, size);
}

static enum pt_ip_compression shortest_form(u64 ip, u64 last_ip)
{
	u64 changed = ip ^ last_ip;

	if (ip == NO_IP)
		return pt_ipc_suppressed;
	if (!(changed >> 16))
		return pt_ipc_update_16;
	if (!(changed >> 32))
		return pt_ipc_update_32;
	if (!(changed >> 48))
		return pt_ipc_update_48;
	return (u64)((s64)(ip << 16) >> 16) == ip ? pt_ipc_sext_48 : pt_ipc_full;
}

void put_ip(struct pt_writer *writer, enum ip_packet type, u64 ip)
{
	static const enum pt_packet_type types[] = {
		[TIP] = ppt_tip, [PGE] = ppt_tip_pge, [PGD] = ppt_tip_pgd, [FUP] = ppt_fup
	};

	put(writer, (struct pt_packet){ types[type],
					.payload.ip = { shortest_form(ip, writer->last_ip), ip } });
	if (ip != NO_IP)
		writer->last_ip = ip;
}

void put_tnt(struct pt_writer *writer, u64 decisions, unsigned int count)
{
	put(writer, (struct pt_packet){ count > 6 ? ppt_tnt_64 : ppt_tnt_8,
					.payload.tnt = { count, decisions & (BIT(count) - 1) } });
}

void put_psb(struct pt_writer *writer, u64 ip)
{
	put(writer, (struct pt_packet){ ppt_psb });
	writer->last_ip = 0;
	put_mode(writer, 64);
	if (ip != NO_IP)
		put_ip(writer, FUP, ip);
	put(writer, (struct pt_packet){ ppt_psbend });
}

void put_mode(struct pt_writer *writer, unsigned int bits)
{
	put(writer,
	    (struct pt_packet){
		    ppt_mode,
		    .payload.mode = { pt_mol_exec, .bits.exec = { bits == 64, bits == 32 } } });
}

void put_transaction(struct pt_writer *writer, bool inside, bool aborted)
{
	put(writer,
	    (struct pt_packet){ ppt_mode,
				.payload.mode = { pt_mol_tsx, .bits.tsx = { inside, aborted } } });
}

void put_overflow(struct pt_writer *writer)
{
	put(writer, (struct pt_packet){ ppt_ovf });
}

void put_tsc(struct pt_writer *writer, u64 tsc)
{
	put(writer, (struct pt_packet){ ppt_tsc, .payload.tsc = { tsc } });
}

void put_tma(struct pt_writer *writer, u16 crystal, u16 fast_counter)
{
	put(writer, (struct pt_packet){ ppt_tma, .payload.tma = { crystal, fast_counter } });
}

void put_mtc(struct pt_writer *writer, u8 crystal)
{
	put(writer, (struct pt_packet){ ppt_mtc, .payload.mtc = { crystal } });
}

void put_cyc(struct pt_writer *writer, u64 cycles)
{
	put(writer, (struct pt_packet){ ppt_cyc, .payload.cyc = { cycles } });
}

void put_aside(struct pt_writer *writer, u64 choice)
{
	const struct pt_packet packets[] = {
		{ ppt_pad },
		{ ppt_mtc, .payload.mtc = { choice >> 8 } },
		{ ppt_cyc, .payload.cyc = { choice >> 4 & 0x1f } },
		{ ppt_cyc, .payload.cyc = { choice >> 4 & 0xfff } },
		{ ppt_cyc, .payload.cyc = { choice >> 4 } },
		{ ppt_tsc, .payload.tsc = { choice >> 8 } },
		{ ppt_cbr, .payload.cbr = { 0x20 } },
		{ ppt_mnt, .payload.mnt = { choice } },
	};

	put(writer, packets[choice % ARRAY_SIZE(packets)]);
}

struct code {
	struct cursor bytes;
	u64 base;
};

static int read_code(u8 *buffer, size_t size, const struct pt_asid *asid, u64 ip, void *context)
{
	const struct code *code = context;

	if (ip - code->base >= code->bytes.left)
		return -pte_nomap;
	size = min(size, code->bytes.left - (ip - code->base));
	memcpy(buffer, code->bytes.data + (ip - code->base), size);
	return size;
}

u64 libipt_count(struct cursor trace, struct cursor bytes, u64 base, u64 *counts)
{
	struct pt_config config = config_for(trace);
	struct pt_insn_decoder *decoder = pt_insn_alloc_decoder(&config);
	struct code code = { bytes, base };
	int status = -pte_nosync;
	u64 syncs = 0;

	pt_image_set_callback(pt_insn_get_image(decoder), read_code, &code);
	while (status != -pte_eos) {
		struct pt_event event;
		struct pt_insn insn = {};

		if (status < 0) {
			status = pt_insn_sync_forward(decoder);
			syncs++;
		} else if (status & pts_event_pending) {
			status = pt_insn_event(decoder, &event, sizeof(event));
		} else {
			status = pt_insn_next(decoder, &insn, sizeof(insn));
			if (insn.iclass != ptic_error)
				counts[insn.ip - base]++;
		}
	}
	pt_insn_free_decoder(decoder);
	return syncs - 1;
}

static struct libipt_packet describe(const struct pt_packet *packet)
{
	static const char *const names[] = {
		[ppt_pad] = "PAD",	   [ppt_psb] = "PSB",	[ppt_psbend] = "PSBEND",
		[ppt_fup] = "FUP",	   [ppt_tip] = "TIP",	[ppt_tip_pge] = "TIP_PGE",
		[ppt_tip_pgd] = "TIP_PGD", [ppt_tnt_8] = "TNT", [ppt_tnt_64] = "TNT",
		[ppt_mode] = "MODE",	   [ppt_pip] = "PIP",	[ppt_vmcs] = "VMCS",
		[ppt_cbr] = "CBR",	   [ppt_tsc] = "TSC",	[ppt_tma] = "TMA",
		[ppt_mtc] = "MTC",	   [ppt_cyc] = "CYC",	[ppt_stop] = "TRACESTOP",
		[ppt_ovf] = "OVF",	   [ppt_mnt] = "MNT",	[ppt_exstop] = "EXSTOP",
		[ppt_mwait] = "MWAIT",	   [ppt_pwre] = "PWRE", [ppt_pwrx] = "PWRX",
		[ppt_ptw] = "PTW",
	};
	struct libipt_packet result = { packet->size, names[packet->type], true };

	switch (packet->type) {
	case ppt_tnt_8:
	case ppt_tnt_64:
		result.payload = packet->payload.tnt.payload | BIT(packet->payload.tnt.bit_size);
		break;
	case ppt_fup:
	case ppt_tip:
	case ppt_tip_pge:
	case ppt_tip_pgd:
		result.payload = packet->payload.ip.ip;
		break;
	case ppt_tsc:
		result.payload = packet->payload.tsc.tsc;
		break;
	case ppt_mtc:
		result.payload = packet->payload.mtc.ctc;
		break;
	case ppt_cyc:
		result.payload = packet->payload.cyc.value;
		break;
	default:
		result.has_payload = false;
	}
	return result;
}

struct libipt_packet libipt_read_packet(struct cursor bytes)
{
	struct pt_config config = config_for(bytes);
	struct pt_packet_decoder *decoder = pt_pkt_alloc_decoder(&config);
	struct pt_packet packet = {};
	int size;

	pt_pkt_sync_set(decoder, 0);
	size = pt_pkt_next(decoder, &packet, sizeof(packet));
	pt_pkt_free_decoder(decoder);
	return size < 0 ? (struct libipt_packet){ size } : describe(&packet);
}
