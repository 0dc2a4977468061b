/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A register-level model of Intel Processor Trace, after the chapter of that name in volume 3 of
 * Intel's Software Developer's Manual (SDM), whose names it uses.
 *
 * Data flows from retired branches (flow.c) and the clock (timing.c) through the encoder
 * (packets.c) into guest memory (output.c). Only a CPU's own thread touches its unit.
 */
#ifndef PT_UNIT_H
#define PT_UNIT_H

#include "cpu.h"

/* IA32_RTIT_CTL */
#define PT_CTL_TRACE_EN	  BIT_ULL(0)
#define PT_CTL_CYC_EN	  BIT_ULL(1)
#define PT_CTL_OS	  BIT_ULL(2)
#define PT_CTL_USER	  BIT_ULL(3)
#define PT_CTL_TOPA	  BIT_ULL(8)
#define PT_CTL_MTC_EN	  BIT_ULL(9)
#define PT_CTL_TSC_EN	  BIT_ULL(10)
#define PT_CTL_DIS_RETC	  BIT_ULL(11)
#define PT_CTL_BRANCH_EN  BIT_ULL(13)
#define PT_CTL_MTC_FREQ	  14 /* these four are the positions of 4-bit fields */
#define PT_CTL_CYC_THRESH 19
#define PT_CTL_PSB_FREQ	  24
#define PT_CTL_ADDR0_CFG  32

/* IA32_RTIT_STATUS */
#define PT_STATUS_FILTER_EN  BIT_ULL(0)
#define PT_STATUS_CONTEXT_EN BIT_ULL(1)
#define PT_STATUS_TRIGGER_EN BIT_ULL(2)
#define PT_STATUS_ERROR	     BIT_ULL(4)
#define PT_STATUS_STOPPED    BIT_ULL(5)

/* The encodings that each field accepts, as CPUID reports them: Skylake's. */
#define PT_MTC_FREQS	  0x0249
#define PT_CYC_THRESHES	  0x3fff
#define PT_PSB_FREQS	  0x003f
#define PT_ADDRESS_RANGES 2

/*
 * Emulated code is tens of times slower than real code, so the clocks are slow too. That keeps
 * the share of timing packets in a trace realistic. The core runs at the TSC's rate.
 */
#define PT_BUS_MHZ	   100
#define PT_BUS_RATIO	   4
#define PT_TSC_PER_CRYSTAL 500 /* TMA has nine bits for the remainder */

#define PT_RETURN_STACK_DEPTH 64
#define PT_GENERAL_COUNTERS   4
#define PT_FIXED_COUNTERS     3
#define PT_COUNTER_BITS	      48

enum pt_range_use {
	PT_RANGE_UNUSED,
	PT_RANGE_FILTER,
	PT_RANGE_STOP,
};

/* Packets that carry an IP, by opcode. */
enum pt_ip_packet {
	PT_TIP_PGD = 0x01,
	PT_TIP = 0x0d,
	PT_TIP_PGE = 0x11,
	PT_FUP = 0x1d,
};

/* Packets without a payload, by the opcode that follows the escape byte. */
enum pt_bare_packet {
	PT_PSBEND = 0x23,
	PT_TRACE_STOP = 0x83,
	PT_OVF = 0xf3,
};

/* MODE.Exec payloads. */
enum pt_exec_mode {
	PT_MODE_16,
	PT_MODE_64,
	PT_MODE_32,
	PT_MODE_UNKNOWN,
};

/* Misbehaviour on request, in bytes of trace; 0 is off. */
struct pt_faults {
	uint32_t pmi_delay;
	uint32_t overflow_period;
};

struct pt_registers {
	uint64_t ctl;
	uint64_t status;	  /* only Error and Stopped; the rest is derived */
	uint32_t packet_byte_cnt; /* since the last PSB */
	uint64_t output_base;
	uint32_t output_mask; /* or the offset into the ToPA table, shifted */
	uint32_t output_offset;
	uint64_t ranges[PT_ADDRESS_RANGES][2];
};

struct pt_flow {
	bool packet_en;
	bool uses_ranges;
	uint8_t branches; /* unsent TNT bits below a leading 1 */
	enum pt_exec_mode mode_sent;
	uint64_t returns[PT_RETURN_STACK_DEPTH];
	unsigned int returns_top;
	unsigned int returns_depth;
	unsigned int overflow_branches; /* still to be dropped */
	uint64_t overflowed_at;		/* in pt_output.total */
	uint64_t retired_at_enable;
	uint64_t traced; /* instructions, up to the last fall of PacketEn */
};

struct pt_timing {
	uint64_t now;
	uint64_t retired_at_poll;
	uint64_t mtc_sent; /* in MTC periods */
	uint64_t cyc_sent; /* in TSC ticks */
};

struct pt_encoder {
	uint64_t last_ip;
	bool have_last_ip;
};

struct pt_output {
	uint64_t region;
	uint64_t region_size;
	uint64_t entry; /* the region's ToPA entry, or 0 for single-range output */
	uint8_t staged[96];
	unsigned int staged_size;
	uint64_t total;
	bool pmi_pending;
	uint64_t pmi_due; /* in total */
};

struct pt_counters {
	uint64_t general[PT_GENERAL_COUNTERS];
	uint64_t event_select[PT_GENERAL_COUNTERS];
	uint64_t fixed[PT_FIXED_COUNTERS];
	uint64_t fixed_ctrl;
	uint64_t global_ctrl;
	uint64_t global_status;
};

struct pt_unit {
	CPUX86State *env;
	struct pt_faults faults;
	struct pt_registers regs;
	struct pt_flow flow;
	struct pt_timing timing;
	struct pt_encoder encoder;
	struct pt_output output;
	struct pt_counters counters;
};

static inline unsigned int pt_ctl_field(uint64_t ctl, int position)
{
	return extract64(ctl, position, 4);
}

static inline enum pt_range_use pt_range_use(uint64_t ctl, int range)
{
	return pt_ctl_field(ctl, PT_CTL_ADDR0_CFG + 4 * range);
}

static inline bool pt_trigger_en(const struct pt_unit *pt)
{
	return (pt->regs.ctl & PT_CTL_TRACE_EN) && !pt->regs.status;
}

static inline bool pt_context_en(const struct pt_unit *pt)
{
	return pt->regs.ctl & (pt->env->hflags & HF_CPL_MASK ? PT_CTL_USER : PT_CTL_OS);
}

/* flow.c */
void pt_flow_enable(struct pt_unit *pt);
void pt_flow_disable(struct pt_unit *pt);
bool pt_flow_filter_en(const struct pt_unit *pt, uint64_t ip);
uint64_t pt_flow_traced(const struct pt_unit *pt);

/* timing.c */
void pt_timing_start(struct pt_unit *pt);
void pt_timing_send_full(struct pt_unit *pt);
void pt_timing_poll(struct pt_unit *pt);
void pt_timing_poll_coarse(struct pt_unit *pt);
void pt_timing_send_cycles(struct pt_unit *pt);

/* packets.c */
void pt_packet_forget_ip(struct pt_unit *pt);
void pt_packet_psb(struct pt_unit *pt);
void pt_packet_bare(struct pt_unit *pt, enum pt_bare_packet packet);
void pt_packet_tnt(struct pt_unit *pt, uint8_t branches);
void pt_packet_ip(struct pt_unit *pt, enum pt_ip_packet packet, uint64_t ip);
void pt_packet_suppressed_ip(struct pt_unit *pt, enum pt_ip_packet packet);
void pt_packet_mode_exec(struct pt_unit *pt, enum pt_exec_mode mode);
void pt_packet_pip(struct pt_unit *pt, uint64_t cr3);
void pt_packet_tsc(struct pt_unit *pt, uint64_t tsc);
void pt_packet_tma(struct pt_unit *pt, uint64_t crystal, unsigned int fast_counter);
void pt_packet_cbr(struct pt_unit *pt, uint8_t ratio);
void pt_packet_mtc(struct pt_unit *pt, uint8_t periods);
void pt_packet_cyc(struct pt_unit *pt, uint64_t cycles);

/* output.c */
void pt_output_start(struct pt_unit *pt);
void pt_output_put(struct pt_unit *pt, uint64_t little_endian, unsigned int size);
void pt_output_finish(struct pt_unit *pt);

/* counters.c */
bool pt_counters_read(struct pt_unit *pt, uint32_t msr, uint64_t *value);
bool pt_counters_write(struct pt_unit *pt, uint32_t msr, uint64_t value);
void pt_counters_raise_topa_pmi(struct pt_unit *pt);

#endif
