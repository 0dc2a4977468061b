// SPDX-License-Identifier: GPL-2.0
/* Packet formats, and the compression of atoms, addresses and timestamps. */
#include "qemu/osdep.h"
#include "etm.h"

enum header {
	TRACE_INFO = 0x01,
	TIMESTAMP = 0x02,
	TRACE_ON = 0x04,
	EXCEPTION = 0x06,
	EXCEPTION_RETURN = 0x07,
	CONTEXT = 0x81,
	ADDRESS_64_AND_CONTEXT = 0x85,
	ADDRESS_MATCH = 0x90,
	ADDRESS_SHORT = 0x95,
	ADDRESS_32 = 0x9a,
	ADDRESS_64 = 0x9d,
	ATOM_RUN = 0xc0,
	ATOMS_2 = 0xd8,
	ATOMS_1 = 0xf6,
	ATOMS_3 = 0xf8,
};

#define MORE	    0x80
#define ASYNC_ZEROS 11
/* A run is so many E atoms, and then one of either kind. */
#define RUN_MIN		      3
#define RUN_MAX		      23
#define RUN_ENDS_WITH_N	      BIT(5)
#define CONTEXT_AARCH64	      BIT(4)
#define CONTEXT_NON_SECURE    BIT(5)
#define CONTEXT_HAS_VMID      BIT(6)
#define CONTEXT_HAS_ID	      BIT(7)
#define EXCEPTION_HAS_ADDRESS BIT(0)

static void drain_fifo(struct etm *etm)
{
	struct etm_packets *packets = &etm->packets;

	etm->output->receive(etm->output, extract64(etm->regs[TRCTRACEIDR], 0, 7), packets->fifo,
			     packets->fifo_used);
	packets->fifo_used = 0;
}

static void put_byte(struct etm *etm, uint8_t byte)
{
	struct etm_packets *packets = &etm->packets;

	packets->bytes_since_sync++;
	packets->fifo[packets->fifo_used++] = byte;
	if (packets->fifo_used == ETM_FIFO_SIZE)
		drain_fifo(etm);
}

static void put_bytes(struct etm *etm, uint64_t value, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		put_byte(etm, value >> (8 * i));
}

/* Returns how many of the oldest atoms @header stands for. */
static unsigned int choose_atom_packet(uint32_t atoms, unsigned int count, uint8_t *header)
{
	static const struct {
		uint8_t count, atoms, header;
	} patterns[] = {
		{ 5, 0x1e, 0xf5 }, { 5, 0x00, 0xd5 }, { 5, 0x0a, 0xd6 }, { 5, 0x15, 0xd7 },
		{ 4, 0x0e, 0xdc }, { 4, 0x00, 0xdd }, { 4, 0x0a, 0xde }, { 4, 0x05, 0xdf },
	};
	static const uint8_t literal[] = { [1] = ATOMS_1, [2] = ATOMS_2, [3] = ATOMS_3 };
	unsigned int run = MIN((unsigned int)cto32(atoms), count - 1);

	if (run >= RUN_MIN) {
		*header = ATOM_RUN | (atoms & BIT(run) ? 0 : RUN_ENDS_WITH_N) | (run - RUN_MIN);
		return run + 1;
	}
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		if (count >= patterns[i].count &&
		    extract32(atoms, 0, patterns[i].count) == patterns[i].atoms) {
			*header = patterns[i].header;
			return patterns[i].count;
		}
	}
	count = MIN(count, 3);
	*header = literal[count] | extract32(atoms, 0, count);
	return count;
}

static void put_oldest_atoms(struct etm *etm)
{
	struct etm_packets *packets = &etm->packets;
	unsigned int count;
	uint8_t header;

	count = choose_atom_packet(packets->atoms, packets->atom_count, &header);
	packets->atoms >>= count;
	packets->atom_count -= count;
	put_byte(etm, header);
}

static void put_all_atoms(struct etm *etm)
{
	while (etm->packets.atom_count)
		put_oldest_atoms(etm);
}

void etm_put_atom(struct etm *etm, bool executed)
{
	struct etm_packets *packets = &etm->packets;

	packets->atoms |= (uint32_t)executed << packets->atom_count++;
	if (packets->atom_count > RUN_MAX)
		put_oldest_atoms(etm);
}

static void put_header(struct etm *etm, uint8_t header)
{
	put_all_atoms(etm);
	put_byte(etm, header);
}

void etm_flush(struct etm *etm)
{
	put_all_atoms(etm);
	drain_fifo(etm);
	if (etm->output->idle)
		etm->output->idle(etm->output);
}

void etm_put_sync(struct etm *etm)
{
	struct etm_packets *packets = &etm->packets;

	put_all_atoms(etm);
	packets->bytes_since_sync = 0;
	for (int i = 0; i < ASYNC_ZEROS; i++)
		put_byte(etm, 0);
	put_byte(etm, 0x80);

	/* Only the INFO section, which says that no optional kind of element is on. */
	put_header(etm, TRACE_INFO);
	put_byte(etm, 1);
	put_byte(etm, 0);
	memset(packets->addresses, 0, sizeof(packets->addresses));
	packets->has_timestamp = false;
}

void etm_put_trace_on(struct etm *etm)
{
	put_header(etm, TRACE_ON);
}

static void remember_address(struct etm_packets *packets, uint64_t address)
{
	for (int i = ETM_ADDRESS_HISTORY - 1; i > 0; i--)
		packets->addresses[i] = packets->addresses[i - 1];
	packets->addresses[0] = address;
}

static void put_long_address(struct etm *etm, uint8_t header, uint64_t address, unsigned int size)
{
	put_header(etm, header);
	put_byte(etm, extract64(address, 2, 7));
	put_byte(etm, extract64(address, 9, 7));
	put_bytes(etm, address >> 16, size - 2);
}

void etm_put_address(struct etm *etm, uint64_t address)
{
	struct etm_packets *packets = &etm->packets;
	uint64_t changed = address ^ packets->addresses[0];
	unsigned int age = 0;

	while (age < ETM_ADDRESS_HISTORY && packets->addresses[age] != address)
		age++;

	if (age < ETM_ADDRESS_HISTORY) {
		put_header(etm, ADDRESS_MATCH | age);
	} else if (changed >> 32) {
		put_long_address(etm, ADDRESS_64, address, 8);
	} else if (changed >> 17) {
		put_long_address(etm, ADDRESS_32, address, 4);
	} else {
		put_header(etm, ADDRESS_SHORT);
		put_byte(etm, extract64(address, 2, 7) | (changed >> 9 ? MORE : 0));
		if (changed >> 9)
			put_byte(etm, address >> 9);
	}
	remember_address(packets, address);
}

static void put_context_fields(struct etm *etm, const struct etm_context *context)
{
	bool has_vmid = etm->regs[TRCCONFIGR] & TRCCONFIGR_VMID;
	bool has_id = etm->regs[TRCCONFIGR] & TRCCONFIGR_CID;

	put_byte(etm, context->el | CONTEXT_AARCH64 | CONTEXT_NON_SECURE |
			      (has_vmid ? CONTEXT_HAS_VMID : 0) | (has_id ? CONTEXT_HAS_ID : 0));
	if (has_vmid)
		put_bytes(etm, context->vmid, 4);
	if (has_id)
		put_bytes(etm, context->context_id, 4);
}

void etm_put_context(struct etm *etm, const struct etm_context *context)
{
	put_header(etm, CONTEXT);
	put_context_fields(etm, context);
}

void etm_put_address_and_context(struct etm *etm, uint64_t address,
				 const struct etm_context *context)
{
	put_long_address(etm, ADDRESS_64_AND_CONTEXT, address, 8);
	put_context_fields(etm, context);
	remember_address(&etm->packets, address);
}

void etm_put_exception(struct etm *etm, enum etm_exception_type type, uint64_t return_address)
{
	put_header(etm, EXCEPTION);
	put_byte(etm, type << 1 | EXCEPTION_HAS_ADDRESS);
	etm_put_address(etm, return_address);
}

void etm_put_exception_return(struct etm *etm)
{
	put_header(etm, EXCEPTION_RETURN);
}

/* Seven bits a byte, for as long as higher bits have changed; a ninth byte holds eight. */
void etm_put_timestamp(struct etm *etm, uint64_t time)
{
	struct etm_packets *packets = &etm->packets;
	uint64_t changed = packets->has_timestamp ? time ^ packets->timestamp : UINT64_MAX;
	unsigned int shift;

	put_header(etm, TIMESTAMP);
	for (shift = 0; shift < 56 && changed >> (shift + 7); shift += 7)
		put_byte(etm, time >> shift | MORE);
	put_byte(etm, extract64(time, shift, shift == 56 ? 8 : 7));
	packets->timestamp = time;
	packets->has_timestamp = true;
}
