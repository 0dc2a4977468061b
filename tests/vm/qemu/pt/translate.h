/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Code generation for the model, included by QEMU's x86 translator.
 *
 * Each hook is emitted after the last point at which its instruction can fault, so whatever the
 * model sees has retired. HF_PT is part of a translated block's key: code that is not being
 * traced carries only the hooks that can switch tracing on.
 */
#ifndef PT_TRANSLATE_H
#define PT_TRANSLATE_H

static bool pt_instrumented(const DisasContext *s)
{
	return s->flags & BIT(HF_PT_SHIFT);
}

/* Counts the instruction, and returns whether the code is instrumented at all. */
static bool gen_pt_retire(DisasContext *s)
{
	TCGv_i64 count;

	if (!pt_instrumented(s))
		return false;

	count = tcg_temp_new_i64();
	tcg_gen_ld_i64(count, cpu_env, offsetof(CPUX86State, pt_retired));
	tcg_gen_addi_i64(count, count, 1);
	tcg_gen_st_i64(count, cpu_env, offsetof(CPUX86State, pt_retired));
	tcg_temp_free_i64(count);
	s->pt_counted = true;
	return true;
}

/* Instructions that leave the block themselves have had to count on the way out. */
static void gen_pt_insn_end(DisasContext *s)
{
	if (!s->pt_counted && s->base.is_jmp != DISAS_NORETURN)
		gen_pt_retire(s);
}

/* Blocks are position independent, so even a direct target is computed at run time. */
static TCGv pt_relative_ip(DisasContext *s, int displacement)
{
	TCGv ip = tcg_temp_new();

	tcg_gen_addi_tl(ip, eip_next_tl(s), displacement);
	if (!CODE64(s))
		tcg_gen_ext32u_tl(ip, ip);
	return ip;
}

static void gen_pt_not_taken(DisasContext *s)
{
	if (gen_pt_retire(s))
		gen_helper_pt_not_taken(cpu_env, pt_relative_ip(s, 0));
}

static void gen_pt_taken(DisasContext *s, int displacement)
{
	if (gen_pt_retire(s))
		gen_helper_pt_taken(cpu_env, pt_relative_ip(s, displacement));
}

static void gen_pt_jump(DisasContext *s, int displacement)
{
	if (gen_pt_retire(s))
		gen_helper_pt_jump(cpu_env, pt_relative_ip(s, displacement));
}

static void gen_pt_call(DisasContext *s, int displacement)
{
	if (gen_pt_retire(s))
		gen_helper_pt_call(cpu_env, pt_relative_ip(s, displacement), pt_relative_ip(s, 0));
}

static void gen_pt_indirect_jump(DisasContext *s, TCGv target)
{
	if (gen_pt_retire(s))
		gen_helper_pt_indirect_jump(cpu_env, target);
}

static void gen_pt_indirect_call(DisasContext *s, TCGv target)
{
	if (gen_pt_retire(s))
		gen_helper_pt_indirect_call(cpu_env, target, pt_relative_ip(s, 0));
}

static void gen_pt_return(DisasContext *s, TCGv target)
{
	if (gen_pt_retire(s))
		gen_helper_pt_return(cpu_env, target);
}

static void gen_pt_far(DisasContext *s)
{
	gen_pt_retire(s);
	if (s->pt_present)
		gen_helper_pt_far(cpu_env);
}

static void gen_pt_msr_written(DisasContext *s)
{
	gen_pt_retire(s);
	if (s->pt_present)
		gen_helper_pt_msr_written(cpu_env, pt_relative_ip(s, 0));
}

#endif
