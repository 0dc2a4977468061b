/* SPDX-License-Identifier: GPL-2.0 */
/* The ways from a trace unit to memory. */
#ifndef CORESIGHT_SINKS_H
#define CORESIGHT_SINKS_H

#include "component.h"
#include "cpu.h"

#define FUNNEL_INPUTS 8

/* @irq follows a buffer event only after @irq_delay more bytes, or when the source is idle. */
struct trace_port *trbe_create(ARMCPU *cpu, qemu_irq irq, uint32_t irq_delay);

struct trace_port *etr_create(hwaddr address);

void funnel_create(hwaddr address, struct trace_port *output,
		   struct trace_port *inputs[FUNNEL_INPUTS]);

#endif
