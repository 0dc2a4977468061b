/* SPDX-License-Identifier: GPL-2.0 */
/* What QEMU's own code needs of the model. */
#ifndef CORESIGHT_HOOKS_H
#define CORESIGHT_HOOKS_H

#include "cpu.h"

/* None of these is set for a direct branch that is taken. */
enum etm_branch_flags {
	ETM_NOT_TAKEN = BIT(0),
	ETM_INDIRECT = BIT(1),
	ETM_LINK = BIT(2),
};

/* The CPU, which has a trace unit, has entered an exception handler. */
void etm_exception(CPUARMState *env);

#endif
