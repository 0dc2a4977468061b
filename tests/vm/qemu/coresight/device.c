// SPDX-License-Identifier: GPL-2.0
/* "-device coresight" gives every CPU a trace unit, and reports the ground truth at exit. */
#include "qemu/osdep.h"
#include "hw/qdev-properties.h"
#include "qemu/error-report.h"
#include "sysemu/sysemu.h"
#include "board.h"
#include "etm.h"

struct coresight_device {
	DeviceState parent;
	char *count_path;
	/* With none, each CPU has an ETE and a TRBE. */
	uint32_t etrs;
	uint32_t pmi_delay;
	Notifier exit;
};

static void write_count(Notifier *notifier, void *unused)
{
	struct coresight_device *device = container_of(notifier, struct coresight_device, exit);
	g_autofree char *line = NULL;
	g_autoptr(GError) error = NULL;
	uint64_t traced = 0;

	for (CPUState *cpu = first_cpu; cpu; cpu = CPU_NEXT(cpu))
		traced += ARM_CPU(cpu)->env.etm->traced;

	line = g_strdup_printf("%" PRIu64 "\n", traced);
	if (!g_file_set_contents(device->count_path, line, -1, &error))
		error_report("coresight: %s", error->message);
}

static void coresight_realize(DeviceState *parent, Error **errp)
{
	struct coresight_device *device = container_of(parent, struct coresight_device, parent);

	if (!device->etrs)
		board_add_trbes(device->pmi_delay);
	else if (!board_add_etrs(device->etrs, errp))
		return;

	if (device->count_path) {
		device->exit.notify = write_count;
		qemu_add_exit_notifier(&device->exit);
	}
}

static Property coresight_properties[] = {
	DEFINE_PROP_STRING("count", struct coresight_device, count_path),
	DEFINE_PROP_UINT32("etrs", struct coresight_device, etrs, 0),
	DEFINE_PROP_UINT32("pmi-delay", struct coresight_device, pmi_delay, 0),
	DEFINE_PROP_END_OF_LIST(),
};

static void coresight_class_init(ObjectClass *class, void *unused)
{
	DeviceClass *device_class = DEVICE_CLASS(class);

	device_class->desc = "Arm CoreSight trace on every CPU";
	device_class->realize = coresight_realize;
	device_class->hotpluggable = false;
	device_class_set_props(device_class, coresight_properties);
}

static const TypeInfo coresight_types[] = {
	{
		.name = "coresight",
		.parent = TYPE_DEVICE,
		.instance_size = sizeof(struct coresight_device),
		.class_init = coresight_class_init,
	},
};

DEFINE_TYPES(coresight_types)
