// SPDX-License-Identifier: GPL-2.0
/* Trace bytes into guest memory, through a table of physical addresses (ToPA) or a single range. */
#include "qemu/osdep.h"
#include "unit.h"
#include "exec/cpu-common.h"

#define TOPA_END     BIT_ULL(0)
#define TOPA_INT     BIT_ULL(2)
#define TOPA_STOP    BIT_ULL(4)
#define TOPA_SIZE    6 /* a 4-bit field: the region is 4 KiB shifted left by it */
#define TOPA_ADDRESS MAKE_64BIT_MASK(12, 40)
#define TOPA_DEFINED \
	(TOPA_END | TOPA_INT | TOPA_STOP | MAKE_64BIT_MASK(TOPA_SIZE, 4) | TOPA_ADDRESS)
#define TOPA_TABLE_ALIGN 4096

/* The entry's index lies above seven bits of ones in IA32_RTIT_OUTPUT_MASK_PTRS. */
#define TABLE_INDEX_SHIFT 7

/* Like the processor, write memory a cache line at a time. */
#define LINE_SIZE 64

static uint64_t read_entry(const struct pt_registers *regs)
{
	uint64_t index = regs->output_mask >> TABLE_INDEX_SHIFT;
	uint64_t entry;

	cpu_physical_memory_read(regs->output_base + index * sizeof(entry), &entry, sizeof(entry));
	return le64_to_cpu(entry);
}

static bool load_topa_region(struct pt_unit *pt)
{
	struct pt_registers *regs = &pt->regs;
	uint64_t entry = read_entry(regs);

	if (entry & TOPA_END) {
		if (!(regs->output_mask >> TABLE_INDEX_SHIFT) || (entry & (TOPA_INT | TOPA_STOP)))
			return false;
		regs->output_base = entry & TOPA_ADDRESS;
		regs->output_mask &= BIT(TABLE_INDEX_SHIFT) - 1;
		entry = read_entry(regs);
	}

	pt->output.entry = entry;
	pt->output.region = entry & TOPA_ADDRESS;
	pt->output.region_size = 4096ULL << extract64(entry, TOPA_SIZE, 4);
	return !(entry & (TOPA_END | ~TOPA_DEFINED)) && !(regs->output_base % TOPA_TABLE_ALIGN);
}

static bool load_single_range(struct pt_unit *pt)
{
	pt->output.entry = 0;
	pt->output.region = pt->regs.output_base;
	pt->output.region_size = pt->regs.output_mask + 1ULL;
	return is_power_of_2(pt->output.region_size);
}

/* A malformed configuration is an "operational error": tracing ends, and nothing faults. */
static void load_region(struct pt_unit *pt)
{
	const struct pt_output *out = &pt->output;
	bool valid = pt->regs.ctl & PT_CTL_TOPA ? load_topa_region(pt) : load_single_range(pt);

	if (!valid || out->region % out->region_size || pt->regs.output_offset >= out->region_size)
		pt->regs.status |= PT_STATUS_ERROR;
}

static void region_filled(struct pt_unit *pt)
{
	struct pt_output *out = &pt->output;

	if ((out->entry & TOPA_INT) && !out->pmi_pending) {
		out->pmi_pending = true;
		out->pmi_due = out->total + pt->faults.pmi_delay;
	}
	/* The pointers stay at the end of the region, which is how Linux knows it is full. */
	if (out->entry & TOPA_STOP) {
		pt->regs.status |= PT_STATUS_STOPPED;
		return;
	}

	pt->regs.output_offset = 0;
	if (pt->regs.ctl & PT_CTL_TOPA)
		pt->regs.output_mask += BIT(TABLE_INDEX_SHIFT);
	load_region(pt);
}

static void write_staged(struct pt_unit *pt)
{
	struct pt_output *out = &pt->output;
	unsigned int done = 0;

	while (done < out->staged_size && pt_trigger_en(pt)) {
		uint64_t room = out->region_size - pt->regs.output_offset;
		unsigned int size = MIN(out->staged_size - done, room);

		cpu_physical_memory_write(out->region + pt->regs.output_offset, out->staged + done,
					  size);
		done += size;
		pt->regs.output_offset += size;
		if (size == room)
			region_filled(pt);
	}
	out->staged_size = 0;
}

static void raise_pending_pmi(struct pt_unit *pt)
{
	if (pt->output.pmi_pending)
		pt_counters_raise_topa_pmi(pt);
	pt->output.pmi_pending = false;
}

void pt_output_start(struct pt_unit *pt)
{
	if (pt_trigger_en(pt))
		load_region(pt);
}

/* Appends the low @size bytes of a number. */
void pt_output_put(struct pt_unit *pt, uint64_t little_endian, unsigned int size)
{
	struct pt_output *out = &pt->output;

	QEMU_BUILD_BUG_ON(sizeof(out->staged) < LINE_SIZE + sizeof(little_endian));
	stq_le_p(out->staged + out->staged_size, little_endian);
	out->staged_size += size;
	out->total += size;
	pt->regs.packet_byte_cnt += size;
	if (out->staged_size < LINE_SIZE)
		return;

	write_staged(pt);
	/* A delay is measured in trace, so it ends when there will be no more. */
	if (out->total >= out->pmi_due || !pt_trigger_en(pt))
		raise_pending_pmi(pt);
}

void pt_output_finish(struct pt_unit *pt)
{
	write_staged(pt);
	raise_pending_pmi(pt);
}
