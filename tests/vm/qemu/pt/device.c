// SPDX-License-Identifier: GPL-2.0
/* "-device intel-pt" gives every CPU a trace unit, and reports the ground truth at exit. */
#include "qemu/osdep.h"
#include "hw/qdev-properties.h"
#include "qemu/error-report.h"
#include "sysemu/sysemu.h"
#include "unit.h"

struct pt_device {
	DeviceState parent;
	char *count_path;
	struct pt_faults faults;
	Notifier exit;
};

static void write_count(Notifier *notifier, void *unused)
{
	struct pt_device *device = container_of(notifier, struct pt_device, exit);
	g_autoptr(GError) error = NULL;
	uint64_t traced = 0;
	char line[32];

	for (CPUState *cpu = first_cpu; cpu; cpu = CPU_NEXT(cpu))
		traced += pt_flow_traced(X86_CPU(cpu)->env.pt);

	snprintf(line, sizeof(line), "%" PRIu64 "\n", traced);
	if (!g_file_set_contents(device->count_path, line, -1, &error))
		error_report("intel-pt: %s", error->message);
}

static void pt_device_realize(DeviceState *parent, Error **errp)
{
	struct pt_device *device = container_of(parent, struct pt_device, parent);

	for (CPUState *cpu = first_cpu; cpu; cpu = CPU_NEXT(cpu)) {
		struct pt_unit *pt = g_new0(struct pt_unit, 1);

		pt->env = &X86_CPU(cpu)->env;
		pt->faults = device->faults;
		pt->env->pt = pt;
	}

	if (device->count_path) {
		device->exit.notify = write_count;
		qemu_add_exit_notifier(&device->exit);
	}
}

static Property pt_device_properties[] = {
	DEFINE_PROP_STRING("count", struct pt_device, count_path),
	DEFINE_PROP_UINT32("pmi-delay", struct pt_device, faults.pmi_delay, 0),
	DEFINE_PROP_UINT32("overflow-period", struct pt_device, faults.overflow_period, 0),
	DEFINE_PROP_END_OF_LIST(),
};

static void pt_device_class_init(ObjectClass *class, void *unused)
{
	DeviceClass *device_class = DEVICE_CLASS(class);

	device_class->desc = "Intel Processor Trace on every CPU";
	device_class->realize = pt_device_realize;
	device_class->hotpluggable = false;
	device_class_set_props(device_class, pt_device_properties);
}

static const TypeInfo pt_device_types[] = {
	{
		.name = "intel-pt",
		.parent = TYPE_DEVICE,
		.instance_size = sizeof(struct pt_device),
		.class_init = pt_device_class_init,
	},
};

DEFINE_TYPES(pt_device_types)
