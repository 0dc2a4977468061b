/* SPDX-License-Identifier: GPL-2.0 */
/* Writes PT streams with libipt's encoder, and counts them with its instruction decoder. */
#ifndef AUXTAP_TESTS_PT_WRITER_H
#define AUXTAP_TESTS_PT_WRITER_H

#include "base/cursor.h"
#include "base/vec.h"

/* A zeroed writer is empty. It shows no libipt type, since libipt and we both have a pt_packet. */
struct pt_writer {
	VEC(u8) bytes;
	u64 last_ip;
};

enum ip_packet {
	TIP,
	PGE,
	PGD,
	FUP
};

#define NO_IP UINT64_MAX

void put_bytes(struct pt_writer *writer, const char *bytes, size_t size);
#define put_literal(writer, bytes) put_bytes(writer, bytes, sizeof(bytes) - 1)

/* In the shortest form that the last IP allows. */
void put_ip(struct pt_writer *writer, enum ip_packet type, u64 ip);

/* The oldest decision is the highest bit. More than six take a long TNT. */
void put_tnt(struct pt_writer *writer, u64 decisions, unsigned int count);

/* A whole PSB+, for 64-bit code that is at @ip, or not being traced if that is NO_IP. */
void put_psb(struct pt_writer *writer, u64 ip);
void put_mode(struct pt_writer *writer, unsigned int bits);
void put_transaction(struct pt_writer *writer, bool inside, bool aborted);
void put_overflow(struct pt_writer *writer);
void put_tsc(struct pt_writer *writer, u64 tsc);
void put_tma(struct pt_writer *writer, u16 crystal, u16 fast_counter);
void put_mtc(struct pt_writer *writer, u8 crystal);
void put_cyc(struct pt_writer *writer, u64 cycles);

/* One of the packets that say nothing about the flow; all occur as @choice goes up. */
void put_aside(struct pt_writer *writer, u64 choice);

static inline struct cursor written(const struct pt_writer *writer)
{
	return cursor_over(writer->bytes.items, writer->bytes.count);
}

/* Adds to counts[n] how often libipt sees the instruction at @base + n. Returns its errors. */
u64 libipt_count(struct cursor trace, struct cursor bytes, u64 base, u64 *counts);

/* What libipt makes of one packet. */
struct libipt_packet {
	int size; /* negative if it refuses the packet */
	const char *name;
	bool has_payload;
	u64 payload; /* a TNT's decisions under their stop bit; an IP, a time or a cycle count */
};

struct libipt_packet libipt_read_packet(struct cursor bytes);

#endif
