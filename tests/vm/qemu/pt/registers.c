// SPDX-License-Identifier: GPL-2.0
/* The trace unit's MSRs. Writes that the SDM forbids raise #GP, so a driver's mistake shows. */
#include "qemu/osdep.h"
#include "hooks.h"
#include "unit.h"
#include "tcg/helper-tcg.h"

#define MSR_PLATFORM_INFO 0xce

#define CTL_FIELD(position) MAKE_64BIT_MASK(position, 4)
#define CTL_DEFINED                                                                                \
	(PT_CTL_TRACE_EN | PT_CTL_CYC_EN | PT_CTL_OS | PT_CTL_USER | PT_CTL_TOPA | PT_CTL_MTC_EN | \
	 PT_CTL_TSC_EN | PT_CTL_DIS_RETC | PT_CTL_BRANCH_EN | CTL_FIELD(PT_CTL_MTC_FREQ) |         \
	 CTL_FIELD(PT_CTL_CYC_THRESH) | CTL_FIELD(PT_CTL_PSB_FREQ) |                               \
	 MAKE_64BIT_MASK(PT_CTL_ADDR0_CFG, 4 * PT_ADDRESS_RANGES))

#define STATUS_BYTE_CNT	     32
#define STATUS_BYTE_CNT_BITS 17
#define STATUS_DEFINED                                                                         \
	(PT_STATUS_FILTER_EN | PT_STATUS_CONTEXT_EN | PT_STATUS_TRIGGER_EN | PT_STATUS_ERROR | \
	 PT_STATUS_STOPPED | MAKE_64BIT_MASK(STATUS_BYTE_CNT, STATUS_BYTE_CNT_BITS))

/* Output is aligned to 128 bytes: these bits are 0 in the base and 1 in the mask. */
#define OUTPUT_LOW_BITS 0x7f

static uint64_t *find_range_bound(struct pt_unit *pt, uint32_t msr)
{
	uint32_t index = msr - MSR_IA32_RTIT_ADDR0_A;

	return index < 2 * PT_ADDRESS_RANGES ? &pt->regs.ranges[index / 2][index % 2] : NULL;
}

static uint64_t read_status(const struct pt_unit *pt)
{
	uint64_t status = deposit64(pt->regs.status, STATUS_BYTE_CNT, STATUS_BYTE_CNT_BITS,
				    pt->regs.packet_byte_cnt);

	if (pt_trigger_en(pt))
		status |= PT_STATUS_TRIGGER_EN;
	if (pt_context_en(pt))
		status |= PT_STATUS_CONTEXT_EN;
	if (pt_trigger_en(pt) && pt_flow_filter_en(pt, pt->env->eip))
		status |= PT_STATUS_FILTER_EN;
	return status;
}

bool pt_read_msr(CPUX86State *env, uint64_t *value)
{
	struct pt_unit *pt = env->pt;
	uint32_t msr = env->regs[R_ECX];
	const uint64_t *bound = find_range_bound(pt, msr);

	switch (msr) {
	case MSR_IA32_RTIT_CTL:
		*value = pt->regs.ctl;
		return true;
	case MSR_IA32_RTIT_STATUS:
		*value = read_status(pt);
		return true;
	case MSR_IA32_RTIT_OUTPUT_BASE:
		*value = pt->regs.output_base;
		return true;
	case MSR_IA32_RTIT_OUTPUT_MASK:
		*value = (uint64_t)pt->regs.output_offset << 32 | pt->regs.output_mask |
			 OUTPUT_LOW_BITS;
		return true;
	case MSR_PLATFORM_INFO:
		*value = PT_BUS_RATIO << 8; /* the highest ratio without turbo */
		return true;
	}
	if (!bound)
		return pt_counters_read(pt, msr, value);
	*value = *bound;
	return true;
}

static bool ctl_is_valid(uint64_t ctl)
{
	for (int range = 0; range < PT_ADDRESS_RANGES; range++) {
		if (pt_range_use(ctl, range) > PT_RANGE_STOP)
			return false;
	}
	return !(ctl & ~CTL_DEFINED) && (PT_MTC_FREQS & BIT(pt_ctl_field(ctl, PT_CTL_MTC_FREQ))) &&
	       (PT_CYC_THRESHES & BIT(pt_ctl_field(ctl, PT_CTL_CYC_THRESH))) &&
	       (PT_PSB_FREQS & BIT(pt_ctl_field(ctl, PT_CTL_PSB_FREQ)));
}

static bool write_ctl(struct pt_unit *pt, uint64_t ctl)
{
	bool was_on = pt->regs.ctl & PT_CTL_TRACE_EN;
	bool on = ctl & PT_CTL_TRACE_EN;

	if (was_on && on)
		return ctl == pt->regs.ctl;
	if (!ctl_is_valid(ctl))
		return false;

	if (was_on) {
		pt_flow_disable(pt);
		pt_output_finish(pt);
	}
	pt->regs.ctl = ctl;
	if (on) {
		pt_output_start(pt);
		pt_flow_enable(pt);
	}
	return true;
}

/* Any of the registers that are read-only while TraceEn is set. */
static bool write_configuration(struct pt_unit *pt, uint32_t msr, uint64_t value)
{
	if (pt->regs.ctl & PT_CTL_TRACE_EN)
		return false;

	switch (msr) {
	case MSR_IA32_RTIT_STATUS:
		if (value & ~STATUS_DEFINED)
			return false;
		pt->regs.status = value & (PT_STATUS_ERROR | PT_STATUS_STOPPED);
		pt->regs.packet_byte_cnt = extract64(value, STATUS_BYTE_CNT, STATUS_BYTE_CNT_BITS);
		return true;
	case MSR_IA32_RTIT_OUTPUT_BASE:
		if ((value & OUTPUT_LOW_BITS) || value >> env_archcpu(pt->env)->phys_bits)
			return false;
		pt->regs.output_base = value;
		return true;
	case MSR_IA32_RTIT_OUTPUT_MASK:
		pt->regs.output_mask = value | OUTPUT_LOW_BITS;
		pt->regs.output_offset = value >> 32;
		return true;
	default:
		if ((uint64_t)sextract64(value, 0, 48) != value)
			return false;
		*find_range_bound(pt, msr) = value;
		return true;
	}
}

bool pt_write_msr(CPUX86State *env, uint64_t value, uintptr_t host_pc)
{
	struct pt_unit *pt = env->pt;
	uint32_t msr = env->regs[R_ECX];
	bool accepted;

	if (msr == MSR_IA32_RTIT_CTL)
		accepted = write_ctl(pt, value);
	else if (msr == MSR_IA32_RTIT_STATUS || msr == MSR_IA32_RTIT_OUTPUT_BASE ||
		 msr == MSR_IA32_RTIT_OUTPUT_MASK || find_range_bound(pt, msr))
		accepted = write_configuration(pt, msr, value);
	else
		return pt_counters_write(pt, msr, value);

	if (!accepted)
		raise_exception_ra(env, EXCP0D_GPF, host_pc);
	return true;
}
