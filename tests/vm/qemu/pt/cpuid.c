// SPDX-License-Identifier: GPL-2.0
/* How the guest discovers the trace unit, and the PMU that carries its interrupt. */
#include "qemu/osdep.h"
#include "hooks.h"
#include "unit.h"

#define LEAF_FEATURES 0x07
#define LEAF_PMU      0x0a
#define LEAF_TRACE    0x14
#define LEAF_CRYSTAL  0x15

#define TRACE_EBX_PSB_AND_CYC  BIT(1)
#define TRACE_EBX_IP_FILTERING BIT(2)
#define TRACE_EBX_MTC	       BIT(3)
#define TRACE_ECX_TOPA	       BIT(0)
#define TRACE_ECX_MULTI_ENTRY  BIT(1)
#define TRACE_ECX_SINGLE_RANGE BIT(2)

/* The first version with IA32_PERF_GLOBAL_STATUS. */
#define PMU_VERSION		 2
#define PMU_ARCHITECTURAL_EVENTS 7

void pt_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx)
{
	uint32_t subleaf = env->regs[R_ECX];

	switch ((uint32_t)env->regs[R_EAX]) {
	case LEAF_FEATURES:
		if (subleaf == 0)
			*ebx |= CPUID_7_0_EBX_INTEL_PT;
		break;
	case LEAF_PMU:
		*eax = PMU_VERSION | PT_GENERAL_COUNTERS << 8 | PT_COUNTER_BITS << 16 |
		       PMU_ARCHITECTURAL_EVENTS << 24;
		*edx = PT_FIXED_COUNTERS | PT_COUNTER_BITS << 5;
		break;
	case LEAF_TRACE:
		if (subleaf == 0) {
			*eax = 1; /* the last subleaf */
			*ebx = TRACE_EBX_PSB_AND_CYC | TRACE_EBX_IP_FILTERING | TRACE_EBX_MTC;
			*ecx = TRACE_ECX_TOPA | TRACE_ECX_MULTI_ENTRY | TRACE_ECX_SINGLE_RANGE;
		} else if (subleaf == 1) {
			*eax = PT_ADDRESS_RANGES | PT_MTC_FREQS << 16;
			*ebx = PT_CYC_THRESHES | PT_PSB_FREQS << 16;
		}
		break;
	case LEAF_CRYSTAL:
		/*
		 * Only the ratio. Given the crystal's frequency in ECX, Linux would take it for
		 * that of the APIC timer too, which in QEMU runs at 1 GHz.
		 */
		*eax = 1;
		*ebx = PT_TSC_PER_CRYSTAL;
		break;
	}
}
