/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What translated code calls, with the address that follows the instruction. QEMU includes this
 * list several times, so it has no guard.
 */
DEF_HELPER_FLAGS_4(etm_branch, TCG_CALL_NO_RWG, void, env, i64, i64, i32)
DEF_HELPER_2(etm_isb, void, env, i64)
DEF_HELPER_2(etm_eret, void, env, i64)
