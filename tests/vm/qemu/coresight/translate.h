/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Code generation for the model, included by QEMU's A64 translator.
 *
 * Each hook is emitted after the last point at which its instruction can fault, so whatever the
 * model sees has retired. ETM_WATCHING is part of a translated block's key: code that cannot be
 * traced carries only the hooks of context synchronization, where that flag may change.
 */
#ifndef CORESIGHT_TRANSLATE_H
#define CORESIGHT_TRANSLATE_H

#include "hooks.h"

static bool etm_watching(const DisasContext *s)
{
	return EX_TBFLAG_A64(arm_tbflags_from_tb(s->base.tb), ETM_WATCHING);
}

static void gen_etm_retire(DisasContext *s)
{
	TCGv_i64 count;

	if (!etm_watching(s))
		return;

	count = tcg_temp_new_i64();
	tcg_gen_ld_i64(count, cpu_env, offsetof(CPUARMState, etm_retired));
	tcg_gen_addi_i64(count, count, 1);
	tcg_gen_st_i64(count, cpu_env, offsetof(CPUARMState, etm_retired));
	tcg_temp_free_i64(count);
}

/* Instructions that set the program counter themselves have had to count on the way out. */
static void gen_etm_insn_end(DisasContext *s)
{
	DisasJumpType end = s->base.is_jmp;

	if (end != DISAS_NORETURN && end != DISAS_JUMP && end != DISAS_EXIT)
		gen_etm_retire(s);
}

/* Blocks are position independent, so even a direct target is computed at run time. */
static TCGv_i64 etm_relative_pc(DisasContext *s, int64_t displacement)
{
	TCGv_i64 pc = new_tmp_a64(s);

	gen_pc_plus_diff(s, pc, displacement);
	return pc;
}

static void gen_etm_direct(DisasContext *s, int64_t displacement, unsigned int flags)
{
	if (!etm_watching(s))
		return;

	gen_etm_retire(s);
	gen_helper_etm_branch(cpu_env, etm_relative_pc(s, 4), etm_relative_pc(s, displacement),
			      tcg_constant_i32(flags));
}

/* The target is in the program counter, and @next was computed before it went there. */
static void gen_etm_indirect(DisasContext *s, TCGv_i64 next, bool link)
{
	if (!etm_watching(s))
		return;

	gen_etm_retire(s);
	gen_helper_etm_branch(cpu_env, next, cpu_pc,
			      tcg_constant_i32(ETM_INDIRECT | (link ? ETM_LINK : 0)));
}

static void gen_etm_eret(DisasContext *s, TCGv_i64 next)
{
	gen_etm_retire(s);
	gen_helper_etm_eret(cpu_env, next);
}

/* Not a chained jump, which would go on with the old ETM_WATCHING. */
static void gen_etm_isb(DisasContext *s)
{
	gen_etm_retire(s);
	gen_a64_update_pc(s, 4);
	gen_helper_etm_isb(cpu_env, cpu_pc);
	s->base.is_jmp = DISAS_JUMP;
}

#endif
