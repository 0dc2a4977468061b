// SPDX-License-Identifier: GPL-2.0
/*
 * Just enough of the core PMU for Linux to probe it, because its handler is the one that serves
 * the ToPA interrupt. The counters hold what is written to them and count nothing.
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "unit.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "hw/i386/apic.h"
#include "tcg/helper-tcg.h"

#define GLOBAL_STATUS_TOPA_PMI BIT_ULL(55)
#define RDPMC_FIXED	       BIT(30)

static uint64_t *find_counter(struct pt_counters *counters, uint32_t msr)
{
	if (msr - MSR_P6_PERFCTR0 < PT_GENERAL_COUNTERS)
		return &counters->general[msr - MSR_P6_PERFCTR0];
	if (msr - MSR_CORE_PERF_FIXED_CTR0 < PT_FIXED_COUNTERS)
		return &counters->fixed[msr - MSR_CORE_PERF_FIXED_CTR0];
	return NULL;
}

static uint64_t *find_register(struct pt_counters *counters, uint32_t msr)
{
	if (msr - MSR_P6_EVNTSEL0 < PT_GENERAL_COUNTERS)
		return &counters->event_select[msr - MSR_P6_EVNTSEL0];
	if (msr == MSR_CORE_PERF_FIXED_CTR_CTRL)
		return &counters->fixed_ctrl;
	if (msr == MSR_CORE_PERF_GLOBAL_CTRL)
		return &counters->global_ctrl;
	return find_counter(counters, msr);
}

bool pt_counters_read(struct pt_unit *pt, uint32_t msr, uint64_t *value)
{
	const uint64_t *reg = msr == MSR_CORE_PERF_GLOBAL_STATUS ?
				      &pt->counters.global_status :
				      find_register(&pt->counters, msr);

	if (reg)
		*value = *reg;
	return reg;
}

bool pt_counters_write(struct pt_unit *pt, uint32_t msr, uint64_t value)
{
	uint64_t *reg = find_register(&pt->counters, msr);

	if (msr == MSR_CORE_PERF_GLOBAL_OVF_CTRL) {
		pt->counters.global_status &= ~value;
		return true;
	}
	if (reg)
		*reg = find_counter(&pt->counters, msr) ? extract64(value, 0, PT_COUNTER_BITS) :
							  value;
	return reg;
}

void helper_pt_rdpmc(CPUX86State *env)
{
	uint32_t selector = env->regs[R_ECX];
	uint32_t first = selector & RDPMC_FIXED ? MSR_CORE_PERF_FIXED_CTR0 : MSR_P6_PERFCTR0;
	const uint64_t *counter =
		find_counter(&env->pt->counters, first + (selector & ~RDPMC_FIXED));
	bool allowed = !(env->hflags & HF_CPL_MASK) || (env->cr[4] & CR4_PCE_MASK);

	if (!counter || !allowed)
		raise_exception_ra(env, EXCP0D_GPF, GETPC());

	env->regs[R_EAX] = (uint32_t)*counter;
	env->regs[R_EDX] = *counter >> 32;
}

void pt_counters_raise_topa_pmi(struct pt_unit *pt)
{
	/* Interrupt delivery holds the lock already; translated code does not. */
	bool locked = qemu_mutex_iothread_locked();

	pt->counters.global_status |= GLOBAL_STATUS_TOPA_PMI;
	if (!locked)
		qemu_mutex_lock_iothread();
	apic_deliver_pmi(env_archcpu(pt->env)->apic_state);
	if (!locked)
		qemu_mutex_unlock_iothread();
}
