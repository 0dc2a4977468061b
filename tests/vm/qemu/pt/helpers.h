/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What translated code calls. QEMU includes this list several times, so it has no guard.
 * Near branches pass their target, which lets guest registers stay in host registers.
 */
DEF_HELPER_FLAGS_2(pt_not_taken, TCG_CALL_NO_RWG, void, env, tl)
DEF_HELPER_FLAGS_2(pt_taken, TCG_CALL_NO_RWG, void, env, tl)
DEF_HELPER_FLAGS_2(pt_jump, TCG_CALL_NO_RWG, void, env, tl)
DEF_HELPER_FLAGS_3(pt_call, TCG_CALL_NO_RWG, void, env, tl, tl)
DEF_HELPER_FLAGS_2(pt_indirect_jump, TCG_CALL_NO_RWG, void, env, tl)
DEF_HELPER_FLAGS_3(pt_indirect_call, TCG_CALL_NO_RWG, void, env, tl, tl)
DEF_HELPER_FLAGS_2(pt_return, TCG_CALL_NO_RWG, void, env, tl)
DEF_HELPER_1(pt_far, void, env)
DEF_HELPER_2(pt_msr_written, void, env, tl)
DEF_HELPER_1(pt_rdpmc, void, env)
