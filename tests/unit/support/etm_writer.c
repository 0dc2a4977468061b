// SPDX-License-Identifier: GPL-2.0
#include "etm_writer.h"
#include "../unit.h"

#define IDR0_COMMITS_APART	BIT(29)
#define IDR0_TRANSACTION_NOT_P0 BIT(30)

#define LONGEST_WRONG_PATH 5

static u64 pick(struct etm_writer *writer, u64 limit)
{
	return random_below(&writer->seed, limit);
}

static void put_le(struct etm_writer *writer, u64 value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		vec_push(&writer->bytes, value >> 8 * i);
}

static void put_count(struct etm_writer *writer, u64 count)
{
	for (; count > 0x7f; count >>= 7)
		put_le(writer, count | 0x80, 1);
	put_le(writer, count, 1);
}

/* The header of the packet that has just the first @count of @atoms, or 0. */
static u8 atom_header(const char *atoms, size_t count)
{
	static const struct {
		const char *atoms;
		u8 header;
	} irregular[] = {
		{ "NEEE", 0xdc },  { "NNNN", 0xdd },  { "NENE", 0xde },	 { "ENEN", 0xdf },
		{ "NEEEE", 0xf5 }, { "NNNNN", 0xd5 }, { "NENEN", 0xd6 }, { "ENENE", 0xd7 },
	};
	static const u8 short_headers[] = { [1] = 0xf6, 0xd8, 0xf8 };
	u32 bits = 0;

	for (size_t i = 0; i < count; i++)
		bits |= (atoms[i] == 'E') << i;
	if (count < ARRAY_SIZE(short_headers))
		return short_headers[count] | bits;
	if ((bits | BIT(count - 1)) == BIT(count) - 1)
		return (atoms[count - 1] == 'E' ? 0xc0 : 0xe0) + count - 4;
	for (size_t i = 0; i < ARRAY_SIZE(irregular); i++)
		if (strlen(irregular[i].atoms) == count &&
		    !memcmp(irregular[i].atoms, atoms, count))
			return irregular[i].header;
	return 0;
}

static void flush_atoms(struct etm_writer *writer)
{
	for (size_t done = 0, count; done < writer->atoms.count; done += count) {
		count = 1 + pick(writer, 40);
		count = min(min(count, 24), writer->atoms.count - done);
		while (!atom_header(writer->atoms.items + done, count))
			count--;
		put_le(writer, atom_header(writer->atoms.items + done, count), 1);
	}
	writer->atoms.count = 0;
}

static void put_header(struct etm_writer *writer, u8 header)
{
	flush_atoms(writer);
	put_le(writer, header, 1);
}

/* What lies deeper than the unit can speculate counts as committed. */
static void add_p0(struct etm_writer *writer)
{
	writer->uncommitted = min(writer->uncommitted + 1, writer->registers.idr8);
}

void etm_put_atom(struct etm_writer *writer, bool taken)
{
	vec_push(&writer->atoms, taken ? 'E' : 'N');
	add_p0(writer);
}

static void remember(struct etm_writer *writer, u64 address)
{
	memmove(writer->addresses + 1, writer->addresses, 2 * sizeof(address));
	writer->addresses[0] = address;
}

/* The headers of one use of addresses. Each of the last three has the next one for T32. */
struct address_headers {
	u8 match, brief, word, whole;
};

/* A header of 0 is a form that this use lacks. Returns false if no other form fits. */
static bool put_in_form(struct etm_writer *writer, struct address_headers headers, u64 address)
{
	bool thumb = address & THUMB;
	unsigned int low_bits = thumb ? 8 : 9;
	u64 changed = address ^ writer->addresses[0], first = address >> (low_bits - 7) & 0x7f;
	u64 match = pick(writer, ARRAY_SIZE(writer->addresses));

	if (headers.match && address == writer->addresses[match]) {
		put_header(writer, headers.match + match);
	} else if (headers.brief && !(changed >> (low_bits + 8)) && pick(writer, 8)) {
		put_header(writer, headers.brief + thumb);
		if (changed >> low_bits)
			put_le(writer, first | 0x80 | address >> low_bits << 8, 2);
		else
			put_le(writer, first, 1);
	} else {
		bool is_whole = changed >> 32 || (headers.whole && !pick(writer, 4));

		if (is_whole && !headers.whole)
			return false;
		put_header(writer, (is_whole ? headers.whole : headers.word) + thumb);
		put_le(writer, first | (address & 0xffff) >> low_bits << 8 | (address & ~0xffffULL),
		       is_whole ? 8 : 4);
	}
	remember(writer, address);
	return true;
}

void etm_put_address(struct etm_writer *writer, u64 address)
{
	put_in_form(writer, (struct address_headers){ 0x90, 0x95, 0x9a, 0x9d }, address);
}

void etm_put_source_address(struct etm_writer *writer, u64 address)
{
	put_in_form(writer, (struct address_headers){ 0xb0, 0xb4, 0xb6, 0xb8 }, address);
	add_p0(writer);
}

void etm_put_q(struct etm_writer *writer, u64 instructions, u64 next)
{
	bool has_address = pick(writer, 4) &&
			   put_in_form(writer, (struct address_headers){ 0xa0, 0xa5, 0xaa }, next);

	if (!has_address)
		put_header(writer, 0xac);
	put_count(writer, instructions);
	if (!has_address)
		etm_put_address(writer, next);
	add_p0(writer);
}

void etm_put_exception(struct etm_writer *writer, u8 type, u64 address, bool is_target)
{
	put_header(writer, 0x06);
	put_le(writer, type << 1 | (is_target ? 0x40 : 0x01), 1);
	etm_put_address(writer, address);
	add_p0(writer);
}

/* A context ID and a VMID may follow, of the sizes that the unit has. */
static void put_context(struct etm_writer *writer)
{
	u8 ids = pick(writer, 4) << 6;

	put_le(writer, ids | 0x20 | writer->is_64_bit << 4, 1);
	put_le(writer, pick(writer, BIT(32)), ids & 0x40 ? writer->registers.idr2 >> 10 & 0x1f : 0);
	put_le(writer, pick(writer, BIT(32)), ids & 0x80 ? writer->registers.idr2 >> 5 & 0x1f : 0);
}

static void put_place(struct etm_writer *writer, u64 address)
{
	if (pick(writer, 2)) {
		put_in_form(writer, (struct address_headers){ .word = 0x82, .whole = 0x85 },
			    address);
		put_context(writer);
	} else {
		put_header(writer, 0x81);
		put_context(writer);
		etm_put_address(writer, address);
	}
}

void etm_put_sync(struct etm_writer *writer, u64 address)
{
	bool counts_cycles = writer->registers.configr & ETM_CONFIGR_CYCLE_COUNTS;

	put_header(writer, 0);
	put_le(writer, 0, 3);
	put_le(writer, BIT(63), 8);
	put_le(writer, 0x0d01 | counts_cycles << 16, 3);
	put_count(writer, writer->uncommitted);
	put_count(writer, 256); /* the threshold of cycle counts */
	memset(writer->addresses, 0, sizeof(writer->addresses));
	put_place(writer, address);
}

void etm_put_trace_on(struct etm_writer *writer, u64 address)
{
	put_header(writer, 0x04);
	put_place(writer, address);
}

void etm_put_transaction_start(struct etm_writer *writer)
{
	put_header(writer, 0x0a);
	if (!(writer->registers.idr0 & IDR0_TRANSACTION_NOT_P0))
		add_p0(writer);
}

void etm_put_transaction_commit(struct etm_writer *writer)
{
	put_header(writer, 0x0b);
}

void etm_put_transaction_failure(struct etm_writer *writer)
{
	put_header(writer, 0x06);
	put_le(writer, 0x7031, 2);
	remember(writer, 0);
}

static void put_cycle_count(struct etm_writer *writer, u64 commits)
{
	u64 limit = writer->registers.idr8, cycles = pick(writer, 1000);
	bool has_commits = !(writer->registers.idr0 & IDR0_COMMITS_APART);
	u64 format = pick(writer, 4);

	if (format == 3 && commits - has_commits < 4) {
		put_header(writer, 0x10 | (commits - has_commits) << 2 | cycles % 4);
	} else if (format == 2 && commits - has_commits < 16) {
		put_header(writer, 0x0c);
		put_le(writer, (commits - has_commits) << 4 | cycles % 16, 1);
	} else if (format && has_commits && commits + 15 >= limit) {
		put_header(writer, 0x0d);
		put_le(writer, (commits + 15 - limit) << 4 | cycles % 16, 1);
	} else {
		put_header(writer, 0x0e | !(cycles % 4));
		if (has_commits)
			put_count(writer, commits);
		if (cycles % 4)
			put_count(writer, cycles);
	}
}

static void put_timestamp(struct etm_writer *writer, bool with_cycles)
{
	put_header(writer, 0x02 | with_cycles);
	if (pick(writer, 4)) {
		put_count(writer, pick(writer, BIT(pick(writer, 57))));
	} else {
		put_le(writer, pick(writer, UINT64_MAX) | 0x8080808080808080, 8);
		put_le(writer, pick(writer, 256), 1);
	}
	if (with_cycles)
		put_count(writer, pick(writer, BIT(20)));
}

void etm_put_aside(struct etm_writer *writer)
{
	bool counts_cycles = writer->registers.configr & ETM_CONFIGR_CYCLE_COUNTS;
	u64 choice = pick(writer, 4);

	if (choice == 0)
		put_header(writer, 0x70 + pick(writer, 16)); /* padding or events */
	else if (choice == 1)
		put_header(writer, 0x80); /* the same context */
	else if (choice == 2 && counts_cycles && (writer->registers.idr0 & IDR0_COMMITS_APART))
		put_cycle_count(writer, 0);
	else
		put_timestamp(writer, counts_cycles);
}

void etm_put_commit(struct etm_writer *writer, u64 count)
{
	if (!count)
		return;
	writer->uncommitted -= count;
	if ((writer->registers.configr & ETM_CONFIGR_CYCLE_COUNTS) &&
	    !(writer->registers.idr0 & IDR0_COMMITS_APART) && pick(writer, 4)) {
		put_cycle_count(writer, count);
		return;
	}
	put_header(writer, 0x2d);
	put_count(writer, count);
}

static void make_room(struct etm_writer *writer, u64 elements)
{
	u64 depth = writer->uncommitted + elements;

	etm_put_commit(writer, depth - min(depth, writer->registers.idr8));
}

static void put_wrong_path(struct etm_writer *writer, u64 atoms)
{
	for (u64 i = 0; i < atoms; i++) {
		etm_put_atom(writer, pick(writer, 2));
		if (!pick(writer, 4))
			etm_put_address(writer, writer->addresses[0] ^ 0x40);
	}
	writer->uncommitted -= atoms;
}

void etm_put_cancelled_path(struct etm_writer *writer)
{
	u64 atoms = 1 + pick(writer, LONGEST_WRONG_PATH);

	make_room(writer, atoms);
	put_wrong_path(writer, atoms);
	put_header(writer, 0x2e);
	put_count(writer, atoms);
}

/* Takes the newest atoms back if they are @atoms, for a packet that carries them itself. */
static bool take_atoms(struct etm_writer *writer, const char *atoms)
{
	size_t count = strlen(atoms), left = writer->atoms.count - count;

	if (writer->atoms.count < count || memcmp(writer->atoms.items + left, atoms, count) != 0)
		return false;
	writer->atoms.count = left;
	return true;
}

void etm_put_mispredicted_atom(struct etm_writer *writer, bool taken)
{
	u64 wrong = pick(writer, LONGEST_WRONG_PATH + 1);

	make_room(writer, 1 + wrong);
	etm_put_atom(writer, !taken);
	if (!taken && pick(writer, 2))
		etm_put_address(writer, writer->addresses[0] ^ 0x40);
	put_wrong_path(writer, wrong);
	if (wrong && !pick(writer, 4)) {
		put_header(writer, 0x2f);
		put_count(writer, wrong);
	} else if (wrong >= 2) {
		put_header(writer, 0x38 | (wrong - 2) << 1 | take_atoms(writer, "E"));
	} else {
		put_header(writer, 0x30 | wrong << 2 |
					   (take_atoms(writer, "EE") ? 2 :
					    take_atoms(writer, "N")  ? 3 :
								       take_atoms(writer, "E")));
	}
}

void etm_writer_finish(struct etm_writer *writer)
{
	flush_atoms(writer);
	etm_put_commit(writer, writer->uncommitted);
	vec_free(&writer->atoms);
}

struct tagged_byte {
	u8 id;
	u8 value;
};

/* Fills a frame from @next on, where a null ID pads the end. Returns what is next then. */
static const struct tagged_byte *put_frame(byte_vec *frames, const struct tagged_byte *next, u8 *id)
{
	u8 frame[16] = {};

	for (size_t at = 0; at < 15; at += 2) {
		bool is_last = at == 14, flag = false;

		if (next->id != *id) {
			*id = next->id;
			frame[at] = *id << 1 | 1;
		} else if (!is_last && next[1].id != *id) {
			/* An ID cannot be in an odd byte, so it comes first and applies late. */
			*id = next[1].id;
			frame[at] = *id << 1 | 1;
			flag = true;
		} else {
			frame[at] = next->value & ~1;
			flag = next++->value & 1;
		}
		frame[15] |= flag << at / 2;
		if (!is_last)
			frame[at + 1] = next++->value;
	}
	bytes_put(frames, frame, sizeof(frame));
	return next;
}

byte_vec etm_format_frames(const byte_vec *streams, const u8 *ids, size_t count,
			   size_t longest_turn)
{
	__autofree size_t *done = xcalloc(count, sizeof(*done));
	VEC(struct tagged_byte) bytes = {};
	size_t total = 0;
	byte_vec frames = {};
	u64 seed = 1;
	u8 id = 0;

	for (size_t i = 0; i < count; i++)
		total += streams[i].count;
	while (bytes.count < total) {
		size_t i = random_below(&seed, count);

		for (u64 turn = 1 + random_below(&seed, longest_turn);
		     turn && done[i] < streams[i].count; turn--)
			vec_push(&bytes,
				 (struct tagged_byte){ ids[i], streams[i].items[done[i]++] });
	}
	for (size_t i = 0; i < 16; i++)
		vec_push(&bytes, (struct tagged_byte){});
	for (const struct tagged_byte *next = bytes.items; next < bytes.items + total;)
		next = put_frame(&frames, next, &id);
	vec_free(&bytes);
	return frames;
}
