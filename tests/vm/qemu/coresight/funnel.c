// SPDX-License-Identifier: GPL-2.0
/* A funnel passes on the trace from those of its inputs that are enabled. */
#include "qemu/osdep.h"
#include "sinks.h"

#define CONTROL 0x000

struct funnel_input {
	struct trace_port port;
	struct funnel *funnel;
};

struct funnel {
	struct component component;
	struct trace_port *output;
	struct funnel_input inputs[FUNNEL_INPUTS];
	/* A bit for each input. Read by every CPU's thread. */
	uint32_t control;
};

static void receive(struct trace_port *port, uint8_t id, const uint8_t *bytes, size_t size)
{
	struct funnel_input *input = container_of(port, struct funnel_input, port);
	struct funnel *funnel = input->funnel;

	if (qatomic_read(&funnel->control) & BIT(input - funnel->inputs))
		funnel->output->receive(funnel->output, id, bytes, size);
}

static uint64_t read_register(struct component *component, unsigned int offset)
{
	return offset == CONTROL ? container_of(component, struct funnel, component)->control : 0;
}

static void write_register(struct component *component, unsigned int offset, uint64_t value)
{
	struct funnel *funnel = container_of(component, struct funnel, component);

	if (offset == CONTROL)
		qatomic_set(&funnel->control, value);
}

void funnel_create(hwaddr address, struct trace_port *output,
		   struct trace_port *inputs[FUNNEL_INPUTS])
{
	static const struct component_type type = {
		.part = 0x908,
		.devid = FUNNEL_INPUTS,
		.devtype = 0x12,
		.read = read_register,
		.write = write_register,
	};
	struct funnel *funnel = g_new0(struct funnel, 1);

	funnel->component.type = &type;
	funnel->output = output;
	for (int i = 0; i < FUNNEL_INPUTS; i++) {
		funnel->inputs[i] = (struct funnel_input){ { .receive = receive }, funnel };
		inputs[i] = &funnel->inputs[i].port;
	}
	component_map(&funnel->component, address);
}
