// SPDX-License-Identifier: GPL-2.0
/* The trace unit's registers, which are the same in memory and as system registers. */
#include "qemu/osdep.h"
#include "etm.h"

#define TRCPRGCTLR_EN	   BIT(0)
#define TRCSTATR_IDLE	   BIT(0)
#define TRCSTATR_PMSTABLE  BIT(1)
#define TRCOSLSR_LOCKED	   BIT(1)
#define TRCOSLSR_OWN_LOCK  BIT(3)
#define TRCOSLSR_CPUS_LOCK BIT(4)
#define TRCPDSR_POWERED	   BIT(0)

#define TRCCONFIGR_IMPLEMENTED \
	(TRCCONFIGR_CID | TRCCONFIGR_VMID | TRCCONFIGR_TS | TRCCONFIGR_RS | TRCCONFIGR_VMIDOPT)

static uint64_t read_register(struct component *component, unsigned int offset)
{
	struct etm *etm = container_of(component, struct etm, component);

	if (offset / 4 == TRCSTATR)
		return etm->enabled ? 0 : TRCSTATR_IDLE | TRCSTATR_PMSTABLE;
	return etm->regs[offset / 4];
}

static void update_enable(struct etm *etm)
{
	bool was_enabled = etm->enabled;

	etm->enabled =
		etm->regs[TRCPRGCTLR] & TRCPRGCTLR_EN && !(etm->regs[TRCOSLSR] & TRCOSLSR_LOCKED);
	if (etm->enabled && !was_enabled)
		etm_flow_enable(etm);
	else if (!etm->enabled)
		etm_flow_interrupt(etm);
}

static void write_register(struct component *component, unsigned int offset, uint64_t value)
{
	struct etm *etm = container_of(component, struct etm, component);

	switch (offset / 4) {
	case TRCPRGCTLR:
		etm->regs[TRCPRGCTLR] = value & TRCPRGCTLR_EN;
		update_enable(etm);
		break;
	case TRCOSLAR:
		etm->regs[TRCOSLSR] &= ~TRCOSLSR_LOCKED;
		etm->regs[TRCOSLSR] |= value & 1 ? TRCOSLSR_LOCKED : 0;
		update_enable(etm);
		break;
	case TRCIDR8 ... TRCIDR7:
	case TRCOSLSR:
	case TRCPDSR:
		break;
	default:
		if (offset / 4 == TRCCONFIGR)
			value &= TRCCONFIGR_IMPLEMENTED;
		/* The architecture promises nothing for a unit programmed while it runs. */
		if (!etm->enabled)
			etm->regs[offset / 4] = value;
	}
}

static void identify(struct etm *etm)
{
	enum {
		RETURN_STACK = BIT(9),
		TIMESTAMPS_64 = 8 << 24,
		ADDRESSES_64 = 8,
		CONTEXT_IDS_32 = 4 << 5,
		VMIDS_32 = 4 << 10,
		VMID_SELECTABLE = 1 << 29,
		VMID_IS_CONTEXTIDR = 2 << 29,
		NON_SECURE_EL0_TO_EL2 = 7 << 20,
		RESOURCE_PAIRS_8 = 7 << 16,
		TRACE_IDS_7 = 7 << 16,
		COUNTERS_2 = 2 << 28,
	};

	etm->regs[TRCIDR0] = 1 | RETURN_STACK | TIMESTAMPS_64;
	/* Arm's; version 4.4, or "see DEVARCH". */
	etm->regs[TRCIDR1] = etm->is_ete ? 0x4100fff0 : 0x4100f440;
	etm->regs[TRCIDR2] = ADDRESSES_64 | CONTEXT_IDS_32 | VMIDS_32 |
			     (etm->is_ete ? VMID_IS_CONTEXTIDR : VMID_SELECTABLE);
	etm->regs[TRCIDR3] = NON_SECURE_EL0_TO_EL2;
	etm->regs[TRCIDR4] = ETM_COMPARATOR_PAIRS | RESOURCE_PAIRS_8;
	/* Linux refuses timestamps unless it can pace them with a counter. */
	etm->regs[TRCIDR5] = TRACE_IDS_7 | COUNTERS_2;
	etm->regs[TRCOSLSR] =
		etm->is_ete ? TRCOSLSR_CPUS_LOCK : TRCOSLSR_OWN_LOCK | TRCOSLSR_LOCKED;
	etm->regs[TRCPDSR] = TRCPDSR_POWERED;
}

#define TRACE_UNIT(architecture)                                                               \
	{                                                                                      \
		.part = 0xd0c, .devarch = (architecture), .devtype = 0x13, .authstatus = 0x8c, \
		.read = read_register, .write = write_register,                                \
	}

struct etm *etm_create(ARMCPU *cpu, bool is_ete, struct trace_port *output)
{
	static const struct component_type etm4 = TRACE_UNIT(0x47744a13);
	static const struct component_type ete = TRACE_UNIT(0x47705a13);
	struct etm *etm = g_new0(struct etm, 1);

	etm->component.type = is_ete ? &ete : &etm4;
	etm->env = &cpu->env;
	etm->output = output;
	etm->is_ete = is_ete;
	identify(etm);
	etm_define_sysregs(etm);
	cpu->env.etm = etm;
	return etm;
}
