// SPDX-License-Identifier: GPL-2.0
/* Places and connects the components, and describes them in the device tree. */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "hw/arm/fdt.h"
#include "hw/arm/virt.h"
#include "sysemu/device_tree.h"
#include "board.h"
#include "etm.h"
#include "sinks.h"

/* The place of the secure RAM, which this machine does not have. */
#define FIRST_COMPONENT 0x0e000000
/* A sink's components lie in this order. */
enum {
	ETR_SLOT,
	FUNNEL_SLOT,
	FIRST_ETM_SLOT,
	SLOTS_PER_SINK = 16
};

#define TRBE_PPI	  6
#define FIRST_PPI	  16
#define SHARED_INTERRUPTS 256

static void *fdt(void)
{
	return current_machine->fdt;
}

static void describe_cpu(const char *node, unsigned int cpu)
{
	g_autofree char *cpu_node = g_strdup_printf("/cpus/cpu@%u", cpu);

	qemu_fdt_setprop_phandle(fdt(), node, "cpu", cpu_node);
}

static void describe(const char *node, const char *compatible)
{
	qemu_fdt_add_subnode(fdt(), node);
	qemu_fdt_setprop_string(fdt(), node, "compatible", compatible);
}

void board_add_trbes(uint32_t irq_delay)
{
	DeviceState *gic = VIRT_MACHINE(current_machine)->gic;

	for (unsigned int i = 0; i < current_machine->smp.cpus; i++) {
		int line = SHARED_INTERRUPTS + i * GIC_INTERNAL + FIRST_PPI + TRBE_PPI;
		g_autofree char *node = g_strdup_printf("/ete-%u", i);
		ARMCPU *cpu = ARM_CPU(qemu_get_cpu(i));

		etm_create(cpu, true, trbe_create(cpu, qdev_get_gpio_in(gic, line), irq_delay));
		describe(node, "arm,embedded-trace-extension");
		describe_cpu(node, i);
	}
	describe("/trbe", "arm,trace-buffer-extension");
	qemu_fdt_setprop_cells(fdt(), "/trbe", "interrupts", GIC_FDT_IRQ_TYPE_PPI, TRBE_PPI,
			       GIC_FDT_IRQ_FLAGS_LEVEL_HI);
}

static hwaddr slot_address(unsigned int sink, unsigned int slot)
{
	return FIRST_COMPONENT + (sink * SLOTS_PER_SINK + slot) * COMPONENT_SIZE;
}

/* Returns the node's path, to be freed. */
static char *describe_component(const char *kind, hwaddr address)
{
	char *node = g_strdup_printf("/%s@%" HWADDR_PRIx, kind, address);
	g_autofree char *name = g_strconcat("arm,coresight-", kind, NULL);
	char *compatible[] = { name, (char *)"arm,primecell" };

	qemu_fdt_add_subnode(fdt(), node);
	qemu_fdt_setprop_string_array(fdt(), node, "compatible", compatible, 2);
	qemu_fdt_setprop_sized_cells(fdt(), node, "reg", 2, address, 2, COMPONENT_SIZE);
	qemu_fdt_setprop_phandle(fdt(), node, "clocks", "/apb-pclk");
	qemu_fdt_setprop_string(fdt(), node, "clock-names", "apb_pclk");
	return node;
}

static void describe_endpoint(const char *node, const char *direction, unsigned int number,
			      uint32_t phandle, uint32_t remote)
{
	g_autofree char *ports = g_strdup_printf("%s/%s-ports", node, direction);
	g_autofree char *port = g_strdup_printf("%s/port@%u", ports, number);
	g_autofree char *endpoint = g_strconcat(port, "/endpoint", NULL);

	qemu_fdt_add_path(fdt(), endpoint);
	qemu_fdt_setprop_cell(fdt(), ports, "#address-cells", 1);
	qemu_fdt_setprop_cell(fdt(), ports, "#size-cells", 0);
	qemu_fdt_setprop_cell(fdt(), port, "reg", number);
	qemu_fdt_setprop_cell(fdt(), endpoint, "phandle", phandle);
	qemu_fdt_setprop_cell(fdt(), endpoint, "remote-endpoint", remote);
}

static void describe_link(const char *from, const char *to, unsigned int input)
{
	uint32_t out = qemu_fdt_alloc_phandle(fdt()), in = qemu_fdt_alloc_phandle(fdt());

	describe_endpoint(from, "out", 0, out, in);
	describe_endpoint(to, "in", input, in, out);
}

static void add_etr(unsigned int sink, unsigned int first, unsigned int end)
{
	hwaddr etr = slot_address(sink, ETR_SLOT), funnel = slot_address(sink, FUNNEL_SLOT);
	g_autofree char *etr_node = describe_component("tmc", etr);
	g_autofree char *funnel_node = describe_component("dynamic-funnel", funnel);
	struct trace_port *inputs[FUNNEL_INPUTS];

	funnel_create(funnel, etr_create(etr), inputs);
	qemu_fdt_setprop(fdt(), etr_node, "arm,scatter-gather", NULL, 0);
	qemu_fdt_setprop(fdt(), etr_node, "dma-coherent", NULL, 0);
	describe_link(funnel_node, etr_node, 0);

	for (unsigned int input = 0; input < end - first; input++) {
		hwaddr address = slot_address(sink, FIRST_ETM_SLOT + input);
		g_autofree char *node = describe_component("etm4x", address);
		ARMCPU *cpu = ARM_CPU(qemu_get_cpu(first + input));

		component_map(&etm_create(cpu, false, inputs[input])->component, address);
		describe_cpu(node, first + input);
		describe_link(node, funnel_node, input);
	}
}

bool board_add_etrs(unsigned int count, Error **errp)
{
	unsigned int cpus = current_machine->smp.cpus;

	if (cpus < count || cpus > count * FUNNEL_INPUTS) {
		error_setg(errp, "each ETR takes 1 to %d CPUs", FUNNEL_INPUTS);
		return false;
	}
	/* New nodes go first in the tree, and Linux numbers the sinks in the tree's order. */
	for (unsigned int sink = count; sink--;)
		add_etr(sink, cpus * sink / count, cpus * (sink + 1) / count);
	return true;
}
