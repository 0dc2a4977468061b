// SPDX-License-Identifier: GPL-2.0
/* The management registers: identification, claim tags and the software lock. */
#include "qemu/osdep.h"
#include "exec/address-spaces.h"
#include "component.h"

enum {
	MANAGEMENT = 0xf00,
	CLAIMSET = 0xfa0,
	CLAIMCLR = 0xfa4,
	LAR = 0xfb0,
	LSR = 0xfb4,
	AUTHSTATUS = 0xfb8,
	DEVARCH = 0xfbc,
	DEVID = 0xfc8,
	DEVTYPE = 0xfcc,
	PIDR0 = 0xfe0,
	PIDR3 = 0xfec,
	CIDR0 = 0xff0,
	CIDR3 = 0xffc,
};

#define CLAIM_TAGS	0xf
#define UNLOCK_KEY	0xc5acce55
#define LSR_IMPLEMENTED BIT(0)
#define LSR_LOCKED	BIT(1)
#define DESIGNED_BY_ARM 0xbb000
#define CORESIGHT_CLASS 0xb105900d

/* An ID is spread over four registers, a byte in each. */
static uint8_t id_byte(uint32_t id, unsigned int offset)
{
	return id >> (offset % 16 * 2);
}

uint64_t component_read(struct component *component, unsigned int offset)
{
	const struct component_type *type = component->type;

	switch (offset) {
	case CLAIMSET:
		return CLAIM_TAGS;
	case CLAIMCLR:
		return component->claim_tags;
	case LSR:
		return LSR_IMPLEMENTED | (component->locked ? LSR_LOCKED : 0);
	case AUTHSTATUS:
		return type->authstatus;
	case DEVARCH:
		return type->devarch;
	case DEVID:
		return type->devid;
	case DEVTYPE:
		return type->devtype;
	case PIDR0 ... PIDR3:
		return id_byte(DESIGNED_BY_ARM | type->part, offset);
	case CIDR0 ... CIDR3:
		return id_byte(CORESIGHT_CLASS, offset);
	default:
		return offset < MANAGEMENT ? type->read(component, offset) : 0;
	}
}

void component_write(struct component *component, unsigned int offset, uint64_t value)
{
	if (offset == LAR)
		component->locked = value != UNLOCK_KEY;
	if (component->locked)
		return;

	if (offset == CLAIMSET)
		component->claim_tags |= value & CLAIM_TAGS;
	else if (offset == CLAIMCLR)
		component->claim_tags &= ~value;
	else if (offset < MANAGEMENT)
		component->type->write(component, offset, value);
}

static uint64_t read_memory(void *component, hwaddr offset, unsigned int size)
{
	return component_read(component, offset);
}

static void write_memory(void *component, hwaddr offset, uint64_t value, unsigned int size)
{
	component_write(component, offset, value);
}

void component_map(struct component *component, hwaddr address)
{
	static const MemoryRegionOps ops = {
		.read = read_memory,
		.write = write_memory,
		.endianness = DEVICE_LITTLE_ENDIAN,
		.valid = { .min_access_size = 4, .max_access_size = 8 },
		.impl = { .min_access_size = 4, .max_access_size = 8 },
	};

	component->locked = true;
	memory_region_init_io(&component->region, NULL, &ops, component, "coresight",
			      COMPONENT_SIZE);
	memory_region_add_subregion(get_system_memory(), address, &component->region);
}
