/* SPDX-License-Identifier: GPL-2.0 */
/* The topologies. Each gives every CPU of the "virt" machine a trace unit. */
#ifndef CORESIGHT_BOARD_H
#define CORESIGHT_BOARD_H

void board_add_trbes(uint32_t irq_delay);

/* Divides the CPUs into @count runs of neighbours, each with a funnel and an ETR. */
bool board_add_etrs(unsigned int count, Error **errp);

#endif
