/* SPDX-License-Identifier: GPL-2.0 */
/* What all CoreSight components have: 4 KiB of registers, and a bus that carries trace. */
#ifndef CORESIGHT_COMPONENT_H
#define CORESIGHT_COMPONENT_H

#include "exec/memory.h"
#include "qemu/bitops.h"

#define COMPONENT_SIZE 0x1000

struct component;

struct component_type {
	uint32_t part;
	uint32_t devarch;
	uint32_t devid;
	uint32_t devtype;
	uint32_t authstatus;
	/* For the registers below the management block. */
	uint64_t (*read)(struct component *component, unsigned int offset);
	void (*write)(struct component *component, unsigned int offset, uint64_t value);
};

struct component {
	const struct component_type *type;
	MemoryRegion region;
	uint8_t claim_tags;
	bool locked;
};

/* An input of the trace bus. It is called on the thread of the CPU that made the trace. */
struct trace_port {
	void (*receive)(struct trace_port *port, uint8_t id, const uint8_t *bytes, size_t size);
	/* Optional: the source has nothing more to send for now. */
	void (*idle)(struct trace_port *port);
};

uint64_t component_read(struct component *component, unsigned int offset);
void component_write(struct component *component, unsigned int offset, uint64_t value);
void component_map(struct component *component, hwaddr address);

#endif
