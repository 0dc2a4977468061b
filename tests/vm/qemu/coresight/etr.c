// SPDX-License-Identifier: GPL-2.0
/*
 * A Trace Memory Controller built as a router: formatted trace goes round a buffer in memory, which
 * is contiguous or described by a scatter-gather table. It has no interrupt.
 */
#include "qemu/osdep.h"
#include "qemu/lockable.h"
#include "formatter.h"
#include "sinks.h"

/* A quarter of the offset in memory. */
enum etr_register {
	RSZ = 0x004 / 4,
	STS = 0x00c / 4,
	RRP = 0x014 / 4,
	RWP = 0x018 / 4,
	CTL = 0x020 / 4,
	RRPHI = 0x038 / 4,
	RWPHI = 0x03c / 4,
	AXICTL = 0x110 / 4,
	DBALO = 0x118 / 4,
	DBAHI = 0x11c / 4,
	FFCR = 0x304 / 4,
};

#define STS_FULL	      BIT(0)
#define STS_READY	      BIT(2)
#define CTL_CAPTURE	      BIT(0)
#define AXICTL_SCATTER_GATHER BIT(7)
#define FFCR_FLUSH	      BIT(6)
#define FFCR_STOP_ON_FLUSH    BIT(12)

#define DEVID_ROUTER (1 << 6)
#define DEVID_BUS_64 (3 << 8)

#define TABLE_PAGE	     4096
#define ENTRY_TYPE(entry)    ((entry)&3)
#define ENTRY_ADDRESS(entry) ((hwaddr)((entry) >> 4) * TABLE_PAGE)
#define ENTRY_LINK	     3

struct etr {
	struct component component;
	struct trace_port port;
	/* Every CPU's thread sends trace. This guards all that follows. */
	QemuMutex lock;
	uint32_t regs[COMPONENT_SIZE / 4];
	struct formatter formatter;
	bool running;
	bool full;
	uint64_t written;
	hwaddr first_byte;
	hwaddr write_pointer;
	hwaddr next_entry;
};

static bool scatters(const struct etr *etr)
{
	return etr->regs[AXICTL] & AXICTL_SCATTER_GATHER;
}

static uint32_t read_entry(struct etr *etr)
{
	uint32_t entry;

	cpu_physical_memory_read(etr->next_entry, &entry, sizeof(entry));
	etr->next_entry += sizeof(entry);
	return le32_to_cpu(entry);
}

static hwaddr next_page(struct etr *etr)
{
	uint32_t entry = read_entry(etr);

	if (ENTRY_TYPE(entry) == ENTRY_LINK) {
		etr->next_entry = ENTRY_ADDRESS(entry);
		entry = read_entry(etr);
	}
	return ENTRY_ADDRESS(entry);
}

static void rewind_buffer(struct etr *etr)
{
	hwaddr base = deposit64(etr->regs[DBALO], 32, 32, etr->regs[DBAHI]);

	etr->written = 0;
	etr->next_entry = base;
	etr->write_pointer = etr->first_byte = scatters(etr) ? next_page(etr) : base;
}

static void store_frame(struct formatter *formatter, const uint8_t frame[FRAME_SIZE])
{
	struct etr *etr = container_of(formatter, struct etr, formatter);

	cpu_physical_memory_write(etr->write_pointer, frame, FRAME_SIZE);
	etr->write_pointer += FRAME_SIZE;
	etr->written += FRAME_SIZE;
	if (etr->written >= etr->regs[RSZ] * 4ULL) {
		etr->full = true;
		rewind_buffer(etr);
	} else if (scatters(etr) && etr->written % TABLE_PAGE == 0) {
		etr->write_pointer = next_page(etr);
	}
}

static void receive(struct trace_port *port, uint8_t id, const uint8_t *bytes, size_t size)
{
	struct etr *etr = container_of(port, struct etr, port);

	QEMU_LOCK_GUARD(&etr->lock);
	if (etr->running)
		formatter_put(&etr->formatter, id, bytes, size);
}

static void start(struct etr *etr)
{
	etr->formatter = (struct formatter){ .emit = store_frame };
	etr->running = true;
	etr->full = false;
	rewind_buffer(etr);
}

static uint64_t read_register(struct component *component, unsigned int offset)
{
	struct etr *etr = container_of(component, struct etr, component);
	hwaddr oldest;

	QEMU_LOCK_GUARD(&etr->lock);
	oldest = etr->full ? etr->write_pointer : etr->first_byte;
	switch (offset / 4) {
	case STS:
		return (etr->full ? STS_FULL : 0) | (etr->running ? 0 : STS_READY);
	case RRP:
		return (uint32_t)oldest;
	case RRPHI:
		return oldest >> 32;
	case RWP:
		return (uint32_t)etr->write_pointer;
	case RWPHI:
		return etr->write_pointer >> 32;
	default:
		return etr->regs[offset / 4];
	}
}

static void write_register(struct component *component, unsigned int offset, uint64_t value)
{
	struct etr *etr = container_of(component, struct etr, component);

	QEMU_LOCK_GUARD(&etr->lock);
	switch (offset / 4) {
	case CTL:
		/* Without a flush, the last frame is lost. */
		if (!(value & CTL_CAPTURE))
			etr->running = false;
		else if (!(etr->regs[CTL] & CTL_CAPTURE))
			start(etr);
		break;
	case FFCR:
		if (value & FFCR_FLUSH && etr->running) {
			formatter_flush(&etr->formatter);
			etr->running = !(value & FFCR_STOP_ON_FLUSH);
		}
		value &= ~FFCR_FLUSH;
		break;
	}
	etr->regs[offset / 4] = value;
}

struct trace_port *etr_create(hwaddr address)
{
	static const struct component_type type = {
		.part = 0x961,
		.devid = DEVID_ROUTER | DEVID_BUS_64,
		.devtype = 0x21,
		/* Non-secure invasive debug is on; Linux refuses the device otherwise. */
		.authstatus = 3,
		.read = read_register,
		.write = write_register,
	};
	struct etr *etr = g_new0(struct etr, 1);

	etr->component.type = &type;
	etr->port.receive = receive;
	qemu_mutex_init(&etr->lock);
	component_map(&etr->component, address);
	return &etr->port;
}
