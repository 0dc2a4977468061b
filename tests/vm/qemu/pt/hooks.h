/* SPDX-License-Identifier: GPL-2.0 */
/* What QEMU's own C code calls, on CPUs that have a trace unit. */
#ifndef PT_HOOKS_H
#define PT_HOOKS_H

#include "cpu.h"

uint64_t pt_tsc(void);

/* Amends QEMU's answer for the leaf in EAX and ECX. */
void pt_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx);

/* Both return false if the register named in ECX is not the model's. A bad write raises #GP. */
bool pt_read_msr(CPUX86State *env, uint64_t *value);
bool pt_write_msr(CPUX86State *env, uint64_t value, uintptr_t host_pc);

/* An interrupt or exception that arrived at @from has been delivered. */
void pt_interrupt(CPUX86State *env, uint64_t from);

void pt_cr3_written(CPUX86State *env);

#endif
