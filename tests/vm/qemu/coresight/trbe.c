// SPDX-License-Identifier: GPL-2.0
/*
 * The Trace Buffer Extension: one CPU's raw trace, written to virtual addresses. It does not hold
 * the trace unit back, and does not ask it to synchronize: trace is dropped from a stop until the
 * driver starts it again, and then resumes wherever the unit has got to.
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "hw/irq.h"
#include "etm.h"
#include "cpregs.h"
#include "internals.h"
#include "sinks.h"

/* By their op2. */
enum trbe_register {
	TRBLIMITR,
	TRBPTR,
	TRBBASER,
	TRBSR,
	TRBIDR = 7,
	TRBE_REGISTERS,
};

enum trbe_mode {
	FILL = 0,
	WRAP = 1,
};

#define TRBE_PAGE	       4096ULL
#define TRBLIMITR_ENABLE       BIT(0)
#define TRBLIMITR_MODE(limitr) extract64(limitr, 1, 2)
#define TRBSR_FILLED	       1
#define TRBSR_STOPPED	       BIT(17)
#define TRBSR_WRAP	       BIT(20)
#define TRBSR_IRQ	       BIT(22)
#define TRBSR_STAGE1_ABORT     (0x24ULL << 26)
#define TRBIDR_ALIGN_64	       6

struct trbe {
	struct trace_port port;
	CPUARMState *env;
	uint64_t regs[TRBE_REGISTERS];
	/* Where TRBPTR's page is, if it has been looked up. */
	hwaddr page;
	bool has_page;
	qemu_irq irq;
	uint32_t irq_delay;
	/* An interrupt is on its way, and arrives after so many more bytes. */
	bool irq_in_flight;
	int64_t irq_distance;
};

static void update_irq(struct trbe *trbe)
{
	bool locked = qemu_mutex_iothread_locked();

	trbe->irq_in_flight = false;
	if (!locked)
		qemu_mutex_lock_iothread();
	qemu_set_irq(trbe->irq, !!(trbe->regs[TRBSR] & TRBSR_IRQ));
	if (!locked)
		qemu_mutex_unlock_iothread();
}

static void raise_event(struct trbe *trbe, uint64_t status)
{
	if (!(trbe->regs[TRBSR] & TRBSR_IRQ)) {
		trbe->irq_in_flight = true;
		trbe->irq_distance = trbe->irq_delay;
	}
	trbe->regs[TRBSR] |= TRBSR_IRQ | status;
}

/* The buffer belongs to the kernel, whichever level is running. */
static bool find_page(struct trbe *trbe)
{
	ARMMMUIdx regime = trbe->env->cp15.hcr_el2 & HCR_E2H ? ARMMMUIdx_E20_2 : ARMMMUIdx_E10_1;
	GetPhysAddrResult result = {};
	ARMMMUFaultInfo fault = {};

	if (!trbe->has_page) {
		trbe->has_page = !get_phys_addr(trbe->env, trbe->regs[TRBPTR] & -TRBE_PAGE,
						MMU_DATA_STORE, regime, &result, &fault);
		trbe->page = result.f.phys_addr;
	}
	return trbe->has_page;
}

static void next_page(struct trbe *trbe)
{
	enum trbe_mode mode = TRBLIMITR_MODE(trbe->regs[TRBLIMITR]);

	trbe->has_page = false;
	if (trbe->regs[TRBPTR] != (trbe->regs[TRBLIMITR] & -TRBE_PAGE))
		return;

	trbe->regs[TRBPTR] = trbe->regs[TRBBASER] & -TRBE_PAGE;
	trbe->regs[TRBSR] |= TRBSR_WRAP;
	if (mode == FILL)
		raise_event(trbe, TRBSR_STOPPED | TRBSR_FILLED);
	else if (mode == WRAP)
		raise_event(trbe, 0);
}

/* Returns how much of the trace was stored or dropped. */
static size_t collect(struct trbe *trbe, const uint8_t *bytes, size_t size)
{
	uint64_t offset = trbe->regs[TRBPTR] % TRBE_PAGE;

	if (!(trbe->regs[TRBLIMITR] & TRBLIMITR_ENABLE) || trbe->regs[TRBSR] & TRBSR_STOPPED)
		return size;
	if (!find_page(trbe)) {
		raise_event(trbe, TRBSR_STOPPED | TRBSR_STAGE1_ABORT);
		return size;
	}

	size = MIN(size, TRBE_PAGE - offset);
	cpu_physical_memory_write(trbe->page + offset, bytes, size);
	trbe->regs[TRBPTR] += size;
	if (offset + size == TRBE_PAGE)
		next_page(trbe);
	return size;
}

static void receive(struct trace_port *port, uint8_t id, const uint8_t *bytes, size_t size)
{
	struct trbe *trbe = container_of(port, struct trbe, port);

	trbe->irq_distance -= size;
	for (size_t done = 0; done < size;)
		done += collect(trbe, bytes + done, size - done);
	if (trbe->irq_in_flight && trbe->irq_distance <= 0)
		update_irq(trbe);
}

static void idle(struct trace_port *port)
{
	struct trbe *trbe = container_of(port, struct trbe, port);

	if (trbe->irq_in_flight)
		update_irq(trbe);
}

/* Not through a register's opaque pointer: CPUs share translated code, which embeds that. */
static struct trbe *trbe_of(CPUARMState *env)
{
	return container_of(env->etm->output, struct trbe, port);
}

static uint64_t read_register(CPUARMState *env, const ARMCPRegInfo *info)
{
	return trbe_of(env)->regs[info->opc2];
}

static void write_register(CPUARMState *env, const ARMCPRegInfo *info, uint64_t value)
{
	struct trbe *trbe = trbe_of(env);

	if (info->opc2 == TRBIDR)
		return;

	trbe->regs[info->opc2] = value;
	trbe->has_page = false;
	if (info->opc2 == TRBSR)
		update_irq(trbe);
}

struct trace_port *trbe_create(ARMCPU *cpu, qemu_irq irq, uint32_t irq_delay)
{
	static const ARMCPRegInfo registers = {
		.name = "TRB",
		.state = ARM_CP_STATE_AA64,
		.type = ARM_CP_NO_RAW,
		.access = PL1_RW,
		.opc0 = 3,
		.crn = 9,
		.crm = 11,
		.opc2 = CP_ANY,
		.readfn = read_register,
		.writefn = write_register,
	};
	struct trbe *trbe = g_new0(struct trbe, 1);

	trbe->port = (struct trace_port){ .receive = receive, .idle = idle };
	trbe->env = &cpu->env;
	trbe->regs[TRBIDR] = TRBIDR_ALIGN_64;
	trbe->irq = irq;
	trbe->irq_delay = irq_delay;
	define_one_arm_cp_reg(cpu, &registers);
	advertise_debug_feature(cpu, BIT_ULL(R_ID_AA64DFR0_TRACEBUFFER_SHIFT));
	return &trbe->port;
}
