// SPDX-License-Identifier: GPL-2.0
/*
 * Which packets the program's flow produces. A block is described when it ends, since only then
 * is it known whether the filters admit it. New settings and context IDs take effect at context
 * synchronization: an ISB, an exception, or a return from one.
 */
#include "qemu/osdep.h"
#include "qemu/timer.h"
#include "etm.h"
#include "exec/helper-proto.h"
#include "hooks.h"
#include "syndrome.h"

/* Linux asks for a timestamp in every cycle, and hardware sends as many as it sees fit. */
#define BLOCKS_PER_TIMESTAMP 256

static bool configured(const struct etm *etm, uint64_t option)
{
	return etm->regs[TRCCONFIGR] & option;
}

static void stamp(struct etm *etm)
{
	uint64_t ticks;

	etm->flow.blocks_since_timestamp = 0;
	if (!configured(etm, TRCCONFIGR_TS))
		return;

	ticks = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) / gt_cntfrq_period_ns(env_archcpu(etm->env));
	etm_put_timestamp(etm, ticks - etm->env->cp15.cntvoff_el2);
}

static bool sync_is_due(const struct etm *etm)
{
	unsigned int log_period = extract64(etm->regs[TRCSYNCPR], 0, 5);

	return !etm->flow.synchronized ||
	       (log_period && etm->packets.bytes_since_sync >> log_period);
}

/* Tells the decoder whatever it lacks to follow the block. */
static void introduce_block(struct etm *etm)
{
	struct etm_flow *flow = &etm->flow;
	bool sync = sync_is_due(etm), restart = sync || !flow->continuous;

	if (sync)
		etm_put_sync(etm);
	if (!flow->continuous)
		etm_put_trace_on(etm);

	if (restart || (flow->owes_address && flow->owes_context))
		etm_put_address_and_context(etm, flow->block_start, &flow->context);
	else if (flow->owes_address)
		etm_put_address(etm, flow->block_start);
	else if (flow->owes_context)
		etm_put_context(etm, &flow->context);

	if (restart)
		flow->return_count = 0;
	if (restart ||
	    (etm->regs[TRCTSCTLR] && ++flow->blocks_since_timestamp == BLOCKS_PER_TIMESTAMP))
		stamp(etm);
	flow->synchronized = flow->continuous = true;
	flow->owes_address = flow->owes_context = false;
}

void etm_flow_enable(struct etm *etm)
{
	etm->flow.synchronized = false;
}

void etm_flow_interrupt(struct etm *etm)
{
	if (etm->flow.continuous)
		etm_flush(etm);
	etm->flow.continuous = false;
}

/* Returns whether the block is traced, in which case the caller says what ended it. */
static bool end_block(struct etm *etm, uint64_t end, uint64_t next_start)
{
	CPUARMState *env = etm->env;
	bool traced = env->etm_watching && etm->enabled &&
		      etm_view_block(etm, etm->flow.block_start, end);

	if (traced) {
		introduce_block(etm);
		etm->traced += env->etm_retired;
	} else {
		etm_flow_interrupt(etm);
	}
	env->etm_retired = 0;
	etm->flow.block_start = next_start;
	return traced;
}

static void push_return(struct etm_flow *flow, uint64_t address)
{
	if (flow->return_count == ETM_RETURN_STACK_DEPTH) {
		flow->return_count--;
		memmove(flow->returns, flow->returns + 1, flow->return_count * sizeof(address));
	}
	flow->returns[flow->return_count++] = address;
}

static bool pop_return(struct etm_flow *flow, uint64_t target)
{
	if (!flow->return_count || flow->returns[flow->return_count - 1] != target)
		return false;
	flow->return_count--;
	return true;
}

void HELPER(etm_branch)(CPUARMState *env, uint64_t next, uint64_t target, uint32_t flags)
{
	struct etm *etm = env->etm;

	if (!end_block(etm, next, target))
		return;

	etm_put_atom(etm, !(flags & ETM_NOT_TAKEN));
	/* Decoders disagree on whether a call pops before it pushes, so a call never pops. */
	if (flags & ETM_INDIRECT && (flags & ETM_LINK || !pop_return(&etm->flow, target)))
		etm_put_address(etm, target);
	if (flags & ETM_LINK && configured(etm, TRCCONFIGR_RS))
		push_return(&etm->flow, next);
}

static struct etm_context current_context(const struct etm *etm)
{
	CPUARMState *env = etm->env;
	struct etm_context context = { .el = arm_current_el(env) };

	if (configured(etm, TRCCONFIGR_CID))
		context.context_id = env->cp15.contextidr_el[1];
	if (!configured(etm, TRCCONFIGR_VMID) || !(etm->trfcr_el2 & TRFCR_CX))
		return context;

	if (etm->is_ete || configured(etm, TRCCONFIGR_VMIDOPT))
		context.vmid = env->cp15.contextidr_el[2];
	else
		context.vmid = extract64(env->cp15.vttbr_el2, 48, 16);
	return context;
}

static void synchronize_context(struct etm *etm)
{
	CPUARMState *env = etm->env;
	struct etm_context context = current_context(etm);
	bool watching = etm->enabled && is_a64(env) && etm_views_level(etm, context.el);

	etm->flow.owes_context |= memcmp(&context, &etm->flow.context, sizeof(context)) != 0;
	etm->flow.context = context;
	if (!watching)
		etm_flow_interrupt(etm);
	if (watching != env->etm_watching) {
		env->etm_watching = watching;
		arm_rebuild_hflags(env);
	}
}

void HELPER(etm_isb)(CPUARMState *env, uint64_t next)
{
	struct etm *etm = env->etm;

	if (!etm)
		return;

	if (end_block(etm, next, next))
		etm_put_atom(etm, true);
	synchronize_context(etm);
}

void HELPER(etm_eret)(CPUARMState *env, uint64_t next)
{
	struct etm *etm = env->etm;

	if (!etm)
		return;

	if (end_block(etm, next, env->pc)) {
		etm_put_atom(etm, true);
		if (!etm->is_ete)
			etm_put_exception_return(etm);
		stamp(etm);
		etm->flow.owes_address = true;
	}
	synchronize_context(etm);
}

static enum etm_exception_type synchronous_type(uint32_t syndrome)
{
	switch (syn_get_ec(syndrome)) {
	case EC_AA64_SVC:
	case EC_AA64_HVC:
	case EC_AA64_SMC:
		return ETM_CALL;
	case EC_INSNABORT:
	case EC_INSNABORT_SAME_EL:
		return ETM_INSTRUCTION_FAULT;
	case EC_DATAABORT:
	case EC_DATAABORT_SAME_EL:
		return ETM_DATA_FAULT;
	case EC_PCALIGNMENT:
	case EC_SPALIGNMENT:
		return ETM_ALIGNMENT;
	case EC_BREAKPOINT ... EC_SOFTWARESTEP_SAME_EL:
	case EC_AA64_BKPT:
		return ETM_INSTRUCTION_DEBUG;
	case EC_WATCHPOINT:
	case EC_WATCHPOINT_SAME_EL:
		return ETM_DATA_DEBUG;
	default:
		return ETM_TRAP;
	}
}

static enum etm_exception_type exception_type(CPUARMState *env)
{
	switch (env_cpu(env)->exception_index) {
	case EXCP_IRQ:
	case EXCP_VIRQ:
		return ETM_IRQ;
	case EXCP_FIQ:
	case EXCP_VFIQ:
		return ETM_FIQ;
	case EXCP_VSERR:
		return ETM_SYSTEM_ERROR;
	default:
		return synchronous_type(env->exception.syndrome);
	}
}

void etm_exception(CPUARMState *env)
{
	uint64_t return_address = env->elr_el[arm_current_el(env)];
	enum etm_exception_type type = exception_type(env);
	struct etm *etm = env->etm;

	/* QEMU finds out that a WFI traps only after it has been counted. */
	if (env->etm_watching && type == ETM_TRAP &&
	    syn_get_ec(env->exception.syndrome) == EC_WFX_TRAP)
		env->etm_retired--;

	if (end_block(etm, return_address, env->pc)) {
		etm_put_exception(etm, type, return_address);
		stamp(etm);
		etm->flow.owes_address = true;
	}
	synchronize_context(etm);
}
