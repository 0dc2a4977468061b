// SPDX-License-Identifier: GPL-2.0
#include "decode/etm/packet.h"

#define IDR0_CYCLE_COUNTS	BIT(7)
#define IDR0_COMMITS_APART	BIT(29) /* not in cycle count packets */
#define IDR0_TRANSACTION_NOT_P0 BIT(30)

#define ETE_EXCEPTION_TRANSACTION 0x18

/* Format 6: a number of E atoms and then one of either kind. */
#define RUN(extra, last)                                               \
	{                                                              \
		((1U << ((extra) + 3)) - 1) << 1 | (last), (extra) + 4 \
	}
#define RUNS_3(from, last) RUN(from, last), RUN((from) + 1, last), RUN((from) + 2, last)
#define RUNS(last)                                                                            \
	RUNS_3(0, last), RUNS_3(3, last), RUNS_3(6, last), RUNS_3(9, last), RUNS_3(12, last), \
		RUNS_3(15, last), RUNS_3(18, last)

/* clang-format off */
const struct etm_atoms etm_atom_packets[64] = {
	RUNS(1),
	{ 0x00, 5 }, { 0x0a, 5 }, { 0x15, 5 },		/* format 5 */
	{ 0, 2 }, { 2, 2 }, { 1, 2 }, { 3, 2 },		/* format 2 */
	{ 0x7, 4 }, { 0x0, 4 }, { 0x5, 4 }, { 0xa, 4 },	/* format 4 */
	RUNS(0),
	{ 0x0f, 5 },					/* format 5 */
	{ 0, 1 }, { 1, 1 },				/* format 1 */
	{ 0, 3 }, { 4, 3 }, { 2, 3 }, { 6, 3 }, { 1, 3 }, { 5, 3 }, { 3, 3 }, { 7, 3 }, /* format 3 */
};
/* clang-format on */

static const u8 async[ETM_ASYNC_SIZE] = { [ETM_ASYNC_SIZE - 1] = 0x80 };

struct parser {
	struct cursor bytes;
	const struct etm_registers *registers;
	struct etm_history history;
	struct etm_packet *packet;
	bool is_bad;
};

static u8 read_byte(struct parser *parser)
{
	return cursor_le(&parser->bytes, 1);
}

/* Seven bits from each byte, for as long as its top bit is set. */
static u32 read_count(struct parser *parser)
{
	u64 value = 0;

	for (unsigned int shift = 0; shift < 32; shift += 7) {
		u8 byte = read_byte(parser);

		value |= (u64)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	parser->is_bad = true;
	return 0;
}

static void set_address(struct parser *parser, u64 address)
{
	u64 *recent = parser->history.addresses;

	recent[2] = recent[1];
	recent[1] = recent[0];
	recent[0] = parser->packet->address = address;
	parser->packet->has_address = true;
}

/* A @size of 2 stands for the short form, whose first byte says whether it has a second. */
static void read_address(struct parser *parser, unsigned int size, bool is_thumb)
{
	u64 last = parser->history.addresses[0], payload, kept;

	if (size == 2 && parser->bytes.left && !(parser->bytes.data[0] & 0x80))
		size = 1;
	payload = cursor_le(&parser->bytes, size);
	if (!is_thumb) {
		set_address(parser, etm_expand_address(payload, size, last));
		return;
	}
	kept = size == sizeof(u64) ? 0 : last & ~(BIT(8 * size) - 1);
	set_address(parser, kept | (payload & ~0xffULL) | (payload & 0x7f) << 1 | ETM_THUMB);
}

static void read_context(struct parser *parser)
{
	struct etm_context *context = &parser->packet->context;
	u32 idr2 = parser->registers->idr2;
	u8 info = read_byte(parser);

	parser->packet->has_context = true;
	context->is_64_bit = info & 0x10;
	context->has_vmid = info & 0x40;
	context->has_context_id = info & 0x80;
	if (context->has_vmid)
		context->vmid = cursor_le(&parser->bytes, min(idr2 >> 10 & 0x1f, sizeof(u32)));
	if (context->has_context_id)
		context->context_id = cursor_le(&parser->bytes, min(idr2 >> 5 & 0x1f, sizeof(u32)));
}

/* Headers for addresses differ in their top bits by use, and share these forms in the low ones. */
static bool read_address_form(struct parser *parser, unsigned int form)
{
	if (form < ARRAY_SIZE(parser->history.addresses))
		set_address(parser, parser->history.addresses[form]);
	else if (form == 0x5 || form == 0x6)
		read_address(parser, 2, form == 0x6);
	else if (form == 0xa || form == 0xb)
		read_address(parser, 4, form == 0xb);
	else if (form == 0xd || form == 0xe)
		read_address(parser, 8, form == 0xe);
	return parser->packet->has_address;
}

static bool read_target(struct parser *parser, u8 header)
{
	if (header >> 4 == ETM_HEADER_MATCH >> 4)
		return read_address_form(parser, header & 0xf);
	if (header != 0x82 && header != 0x83 && header != 0x85 && header != 0x86)
		return false;
	read_address_form(parser, header - 0x82 + 0xa);
	read_context(parser);
	return true;
}

static enum etm_packet_type read_source_address(struct parser *parser, unsigned int form)
{
	static const u8 as_target[16] = {
		0, 1, 2, 3, 0x5, 0x6, 0xa, 0xb, 0xd, 0xe, 3, 3, 3, 3, 3, 3
	};

	return parser->registers->is_ete && read_address_form(parser, as_target[form]) ?
		       ETM_SOURCE_ADDRESS :
		       ETM_BAD;
}

static enum etm_packet_type read_q(struct parser *parser, unsigned int form)
{
	if (form == 0xf)
		return ETM_Q;
	if (form != 0xc && (form > 0xc || !read_address_form(parser, form)))
		return ETM_BAD;
	parser->packet->value = read_count(parser);
	return ETM_Q;
}

static enum etm_packet_type read_exception(struct parser *parser)
{
	struct etm_packet *packet = parser->packet;
	u8 info = read_byte(parser), header;

	packet->exception = info >> 1 & 0x1f;
	packet->at_branch_target = (info & 0x41) == 0x40;
	if (info & 0x80)
		packet->exception |= (read_byte(parser) & 0x1f) << 5;
	header = read_byte(parser);
	if (header != ETM_HEADER_IGNORE)
		return read_target(parser, header) ? ETM_EXCEPTION : ETM_BAD;

	/* An unknown address enters the history as 0. A failed transaction is no P0 element. */
	set_address(parser, 0);
	packet->has_address = false;
	return packet->exception == ETE_EXCEPTION_TRANSACTION ? ETM_IGNORED : ETM_EXCEPTION;
}

static enum etm_packet_type read_trace_info(struct parser *parser)
{
	enum {
		INFO,
		KEY,
		SPECULATION,
		CYCLE_THRESHOLD,
		WINDOW,
		SECTIONS
	};
	u32 present = read_count(parser);

	for (unsigned int section = 0; section < SECTIONS; section++) {
		u32 value = present & BIT(section) ? read_count(parser) : 0;

		if (section == SPECULATION)
			parser->packet->value = value;
	}
	parser->history = (struct etm_history){};
	return ETM_TRACE_INFO;
}

/* Only the bits that have changed are sent. A ninth byte has eight of them. */
static enum etm_packet_type read_timestamp(struct parser *parser, bool with_cycles)
{
	u64 *timestamp = &parser->history.timestamp;
	bool more = true;

	for (unsigned int shift = 0; more; shift += 7) {
		u64 mask = shift == 56 ? 0xff : 0x7f, byte = read_byte(parser);

		*timestamp = (*timestamp & ~(mask << shift)) | (byte & mask) << shift;
		more = byte & ~mask;
	}
	if (with_cycles)
		read_count(parser);
	parser->packet->value = *timestamp;
	return ETM_TIMESTAMP;
}

static enum etm_packet_type read_cycle_count(struct parser *parser, u8 header)
{
	u32 idr0 = parser->registers->idr0, commits = 0;
	bool has_commits = !(idr0 & IDR0_COMMITS_APART) || !(idr0 & IDR0_CYCLE_COUNTS);

	if (header >= 0x10) {
		commits = (header >> 2 & 3) + 1;
	} else if (header < 0x0e) {
		commits =
			(read_byte(parser) >> 4) + (header & 1 ? parser->registers->idr8 - 15 : 1);
	} else {
		if (has_commits)
			commits = read_count(parser);
		if (!(header & 1))
			read_count(parser);
	}
	parser->packet->commits = has_commits ? commits : 0;
	return ETM_RESOLUTION;
}

static enum etm_packet_type read_resolution(struct parser *parser, u8 header)
{
	static const struct etm_atoms first_atoms[4] = { { 0, 0 }, { 1, 1 }, { 3, 2 }, { 0, 1 } };
	struct etm_packet *packet = parser->packet;

	packet->mispredicts = header >= 0x2f;
	if (header == 0x2d) {
		packet->commits = read_count(parser);
	} else if (header < 0x30) {
		packet->cancels = read_count(parser);
	} else if (header < 0x38) {
		packet->atoms = first_atoms[header & 3];
		packet->cancels = header >= 0x34;
	} else {
		packet->atoms = first_atoms[header & 1];
		packet->cancels = (header >> 1 & 3) + 2;
	}
	return ETM_RESOLUTION;
}

static enum etm_packet_type read_extension(struct parser *parser)
{
	struct cursor after_header = parser->bytes;
	u8 byte = read_byte(parser);

	if (byte)
		return byte == 0x03 ? ETM_DISCARD : byte == 0x05 ? ETM_OVERFLOW : ETM_BAD;
	for (size_t size = 2; size < ETM_ASYNC_SIZE - 1; size++)
		parser->is_bad |= read_byte(parser);
	byte = read_byte(parser);
	if (byte)
		return byte == async[ETM_ASYNC_SIZE - 1] ? ETM_ASYNC : ETM_BAD;
	/* More zeroes than an A-sync has are padding. */
	if (!parser->bytes.overrun)
		parser->bytes = after_header;
	return ETM_IGNORED;
}

static enum etm_packet_type read_any(struct parser *parser, u8 header)
{
	const struct etm_registers *registers = parser->registers;

	switch (header) {
	case 0x00:
		return read_extension(parser);
	case 0x01:
		return read_trace_info(parser);
	case 0x02 ... 0x03:
		return read_timestamp(parser, header & 1);
	case 0x04:
		return ETM_TRACE_ON;
	case 0x06:
		return read_exception(parser);
	case 0x09: /* instrumentation */
		cursor_take(&parser->bytes, 1 + sizeof(u64));
		fallthrough;
	case 0x0b: /* a transaction commits */
		return registers->is_ete ? ETM_IGNORED : ETM_BAD;
	case 0x0a: /* one starts */
		if (!registers->is_ete)
			return ETM_BAD;
		return registers->idr0 & IDR0_TRANSACTION_NOT_P0 ? ETM_IGNORED : ETM_OTHER_P0;
	case 0x0c ... 0x1f:
		return read_cycle_count(parser, header);
	case 0x2d ... 0x3f:
		return read_resolution(parser, header);
	case 0x07:			 /* exception return */
	case ETM_HEADER_IGNORE ... 0x7f: /* and events */
	case 0x80:			 /* the context is as before */
	case 0x88:			 /* timestamp marker */
		return ETM_IGNORED;
	case 0x81:
		read_context(parser);
		return ETM_ADDRESS;
	case 0xa0 ... 0xaf:
		return read_q(parser, header & 0xf);
	case 0xb0 ... 0xbf:
		return read_source_address(parser, header & 0xf);
	case ETM_FIRST_ATOM_HEADER ... 0xff:
		parser->packet->atoms = etm_atom_packets[header - ETM_FIRST_ATOM_HEADER];
		return ETM_ATOMS;
	default:
		return read_target(parser, header) ? ETM_ADDRESS : ETM_BAD;
	}
}

bool etm_read_packet(struct cursor *bytes, const struct etm_registers *registers,
		     struct etm_history *history, struct etm_packet *packet)
{
	struct parser parser = { *bytes, registers, *history, packet };

	*packet = (struct etm_packet){};
	packet->type = read_any(&parser, read_byte(&parser));
	if (parser.bytes.overrun)
		return false;
	if (parser.is_bad || packet->type == ETM_BAD) {
		packet->type = ETM_BAD;
		cursor_take(bytes, 1);
		return true;
	}
	*bytes = parser.bytes;
	*history = parser.history;
	return true;
}

const u8 *etm_find_async(struct cursor bytes)
{
	return bytes.left ? memmem(bytes.data, bytes.left, async, sizeof(async)) : NULL;
}
