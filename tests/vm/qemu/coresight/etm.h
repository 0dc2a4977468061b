/* SPDX-License-Identifier: GPL-2.0 */
/* One CPU's trace unit, an ETMv4.4 or an ETE. Only that CPU's thread touches it. */
#ifndef CORESIGHT_ETM_H
#define CORESIGHT_ETM_H

#include "component.h"
#include "cpu.h"

/* Indexes of etm.regs: a quarter of the offset in memory. */
enum etm_register {
	TRCPRGCTLR = 0x004 / 4,
	TRCSTATR = 0x00c / 4,
	TRCCONFIGR = 0x010 / 4,
	TRCTSCTLR = 0x030 / 4,
	TRCSYNCPR = 0x034 / 4,
	TRCTRACEIDR = 0x040 / 4,
	TRCVICTLR = 0x080 / 4,
	TRCVIIECTLR = 0x084 / 4,
	TRCVISSCTLR = 0x088 / 4,
	TRCIDR8 = 0x180 / 4,
	TRCIDR0 = 0x1e0 / 4,
	TRCIDR1,
	TRCIDR2,
	TRCIDR3,
	TRCIDR4,
	TRCIDR5,
	TRCIDR7 = 0x1fc / 4,
	TRCOSLAR = 0x300 / 4,
	TRCOSLSR = 0x304 / 4,
	TRCPDSR = 0x314 / 4,
	TRCACVR0 = 0x400 / 4,
	TRCACATR0 = 0x480 / 4,
	ETM_REGISTERS = COMPONENT_SIZE / 4,
};

#define TRCCONFIGR_CID	   BIT(6)
#define TRCCONFIGR_VMID	   BIT(7)
#define TRCCONFIGR_TS	   BIT(11)
#define TRCCONFIGR_RS	   BIT(12)
#define TRCCONFIGR_VMIDOPT BIT(15)

#define TRFCR_E0TRE BIT(0)
#define TRFCR_EXTRE BIT(1)
#define TRFCR_CX    BIT(3)

#define ETM_COMPARATOR_PAIRS   4
#define ETM_RETURN_STACK_DEPTH 8
#define ETM_ADDRESS_HISTORY    3
#define ETM_FIFO_SIZE	       32

enum etm_exception_type {
	ETM_CALL = 0x2,
	ETM_TRAP = 0x3,
	ETM_SYSTEM_ERROR = 0x4,
	ETM_INSTRUCTION_DEBUG = 0x6,
	ETM_DATA_DEBUG = 0x7,
	ETM_ALIGNMENT = 0xa,
	ETM_INSTRUCTION_FAULT = 0xb,
	ETM_DATA_FAULT = 0xc,
	ETM_IRQ = 0xe,
	ETM_FIQ = 0xf,
};

struct etm_context {
	uint32_t el;
	uint32_t vmid;
	uint32_t context_id;
};

/* A block runs up to and including a branch or an ISB, or up to an exception. */
struct etm_flow {
	uint64_t block_start;
	struct etm_context context;
	/* What a decoder knows, or has yet to be told. */
	bool synchronized;
	bool continuous;
	bool owes_address;
	bool owes_context;
	unsigned int blocks_since_timestamp;
	uint64_t returns[ETM_RETURN_STACK_DEPTH];
	unsigned int return_count;
};

struct etm_packets {
	/* The oldest is in bit 0; 1 is E. */
	uint32_t atoms;
	unsigned int atom_count;
	uint64_t addresses[ETM_ADDRESS_HISTORY];
	uint64_t timestamp;
	bool has_timestamp;
	uint64_t bytes_since_sync;
	uint8_t fifo[ETM_FIFO_SIZE];
	unsigned int fifo_used;
};

struct etm {
	struct component component;
	CPUARMState *env;
	struct trace_port *output;
	bool is_ete;
	bool enabled;
	uint64_t regs[ETM_REGISTERS];
	uint64_t trfcr_el1;
	uint64_t trfcr_el2;
	struct etm_flow flow;
	struct etm_packets packets;
	/* The ground truth. */
	uint64_t traced;
};

/* registers.c */
struct etm *etm_create(ARMCPU *cpu, bool is_ete, struct trace_port *output);

/* sysregs.c */
void etm_define_sysregs(struct etm *etm);
void advertise_debug_feature(ARMCPU *cpu, uint64_t id_aa64dfr0_bits);

/* view.c */
bool etm_views_level(const struct etm *etm, unsigned int el);
/* Whether the instructions from @start up to @end are traced. Moves the start/stop logic on. */
bool etm_view_block(struct etm *etm, uint64_t start, uint64_t end);

/* flow.c */
void etm_flow_enable(struct etm *etm);
void etm_flow_interrupt(struct etm *etm);

/* packets.c */
void etm_put_sync(struct etm *etm);
void etm_put_trace_on(struct etm *etm);
void etm_put_atom(struct etm *etm, bool executed);
void etm_put_address(struct etm *etm, uint64_t address);
void etm_put_context(struct etm *etm, const struct etm_context *context);
void etm_put_address_and_context(struct etm *etm, uint64_t address,
				 const struct etm_context *context);
void etm_put_exception(struct etm *etm, enum etm_exception_type type, uint64_t return_address);
void etm_put_exception_return(struct etm *etm);
void etm_put_timestamp(struct etm *etm, uint64_t time);
void etm_flush(struct etm *etm);

#endif
