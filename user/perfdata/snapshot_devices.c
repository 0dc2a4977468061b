// SPDX-License-Identifier: GPL-2.0
/* A snapshot's trace sources and cores. A core stands in for a thread, whose code is its dumps. */
#include <strings.h>

#include "perfdata/snapshot.h"

/* The thread of a source that has no core. */
#define NO_THREAD INT32_MAX

static bool starts_with(const char *text, const char *prefix)
{
	return !strncasecmp(text, prefix, strlen(prefix));
}

const char *snapshot_describe(const struct ini_file *device, const char *name)
{
	struct ini_section section = ini_section(device, "device");

	return ini_find(&section, name).value;
}

/* A device goes by its name, or by '@' and its location. */
static const struct ini_file *find_device(const struct snapshot *snapshot, const char *reference)
{
	bool by_location = *reference == '@';

	vec_for_each(device, &snapshot->devices)
		if (!strcasecmp(snapshot_describe(device, by_location ? "location" : "name"),
				reference + by_location))
			return device;
	return NULL;
}

struct dump {
	struct raw_image raw;
	struct image *image;
	const char *space;
};

static struct dump load_dump(struct snapshot *snapshot, const struct ini_section *section)
{
	struct raw_image raw = {
		snapshot_path(snapshot, ini_need(section, "file", "code.bin").value),
		ini_number(section, ini_find(section, "offset")),
		ini_number(section, ini_find(section, "length")) ?: UINT64_MAX,
		ini_number(section, ini_need(section, "address", "0x80000000")),
	};
	__autofree char *key = xasprintf("%" PRIx64 " %" PRIx64 " %" PRIx64 " %s", raw.offset,
					 raw.size, raw.address, raw.path);
	struct map_slot *slot =
		map_slot(&snapshot->images, (uintptr_t)intern(&snapshot->reader.strings, key));

	if (!slot->pointer)
		slot->pointer = recording_load_raw_image(snapshot->recording, &raw);
	return (struct dump){ raw, slot->pointer, ini_find(section, "space").value };
}

static bool covers(const struct dump *dump, u64 address)
{
	return image_code(dump->image, address).left;
}

/* Code is found by its address alone, whatever the exception level and security state. */
static bool is_ambiguous(const struct dump *a, const struct dump *b)
{
	return a->image != b->image && a->space != b->space &&
	       (covers(a, b->raw.address) || covers(b, a->raw.address));
}

static void map_dumps(struct snapshot *snapshot, const struct ini_file *core, s32 tid)
{
	VEC(struct dump) dumps = {};

	vec_for_each(section, &core->sections) {
		struct dump dump;

		if (!starts_with(section->name, "dump"))
			continue;
		dump = load_dump(snapshot, section);
		vec_for_each(earlier, &dumps)
			if (is_ambiguous(earlier, &dump))
				recording_warn(
					snapshot->recording,
					"%s, line %d: this dump and %s are at one address in different spaces, which auxtap does not tell apart; keep only the one that was traced",
					core->path, section->line, earlier->raw.path);
		vec_push(&dumps, dump);
		recording_map_raw_image(snapshot->recording, tid, &dump.raw, dump.image);
	}
	vec_free(&dumps);
}

static const struct ini_file *find_core(struct snapshot *snapshot, const struct ini_file *source)
{
	struct ini_section links = ini_section(&snapshot->trace, "core_trace_sources");

	vec_for_each(link, &links.settings)
		if (find_device(snapshot, link->value) == source)
			return find_device(snapshot, link->name);
	return NULL;
}

/* Returns the number of the core that @source traces, or -1. */
static s32 map_core(struct snapshot *snapshot, const struct ini_file *source)
{
	const struct ini_file *core = find_core(snapshot, source);
	s32 number;

	if (!core) {
		recording_warn(
			snapshot->recording,
			"source %s traces no described core, so it has no code; check the names under [core_trace_sources] in %s",
			snapshot_describe(source, "name"), snapshot->trace.path);
		return -1;
	}
	number = core - snapshot->devices.items;
	if (map_slot(&snapshot->mapped_cores, number)->value++)
		return number;
	if (starts_with(snapshot_describe(core, "type"), "Cortex-M"))
		recording_warn(
			snapshot->recording,
			"%s is an M-profile core, whose loop instructions and exception returns auxtap does not know; check the result with OpenCSD",
			snapshot_describe(core, "name"));
	history_add(&snapshot->recording->history,
		    (struct change){ .kind = CHANGE_COMM,
				     .pid = number,
				     .tid = number,
				     .name = snapshot_describe(core, "name") });
	map_dumps(snapshot, core, number);
	return number;
}

static u32 read_register(const struct ini_section *registers, const char *name)
{
	return ini_number(registers, ini_find(registers, name));
}

static u32 need_register(const struct ini_section *registers, const char *name)
{
	return ini_number(registers, ini_need(registers, name, "0x..."));
}

/* STM and ITM keep their IDs in their control registers. */
static u8 read_foreign_id(const struct ini_section *registers)
{
	u32 control = read_register(registers, "STMTCSR") | read_register(registers, "ITMTCR") |
		      read_register(registers, "CONTROL_REGISTER");

	return (read_register(registers, "ETMTRACEIDR") | control >> 16) % ETM_TRACE_IDS;
}

static void check_id_is_free(struct snapshot *snapshot, const struct ini_section *registers,
			     const struct etm_source *source)
{
	vec_for_each(other, &snapshot->recording->etm.sources)
		if (!other->is_foreign && other->sink == source->sink &&
		    other->trace_id == source->trace_id && source->trace_id != ETM_NO_TRACE_ID)
			ini_fail(
				registers, ini_find(registers, "TRCTRACEIDR").line,
				"another source of the same buffer has trace ID %#x too; correct TRCTRACEIDR, or [source_buffers]",
				source->trace_id);
}

static void add_unit(struct snapshot *snapshot, const struct ini_file *device, bool is_ete,
		     u32 sink)
{
	struct ini_section registers = ini_section(device, "regs");
	struct etm_source source = { .registers.is_ete = is_ete, .sink = sink };

	source.registers.configr = need_register(&registers, "TRCCONFIGR");
	source.registers.idr0 = need_register(&registers, "TRCIDR0");
	source.registers.idr1 = read_register(&registers, "TRCIDR1");
	source.registers.idr2 = need_register(&registers, "TRCIDR2");
	source.registers.idr8 = read_register(&registers, "TRCIDR8");
	source.trace_id = need_register(&registers, "TRCTRACEIDR") % ETM_TRACE_IDS;
	check_id_is_free(snapshot, &registers, &source);
	source.cpu = map_core(snapshot, device);
	source.tid = source.cpu >= 0 ? source.cpu : NO_THREAD;
	vec_push(&snapshot->recording->etm.sources, source);
}

void snapshot_add_source(struct snapshot *snapshot, const char *name, u32 sink)
{
	const struct ini_file *device = find_device(snapshot, name);
	struct ini_section section;
	const char *type;

	if (!device) {
		recording_warn(
			snapshot->recording,
			"source %s is skipped, since no device has that name; add its file under [device_list] in %s",
			name, snapshot->index.path);
		return;
	}
	section = ini_section(device, "device");
	type = ini_need(&section, "type", "ETM4").value;
	if (starts_with(type, "ETE") || starts_with(type, "ETM4")) {
		add_unit(snapshot, device, starts_with(type, "ETE"), sink);
		return;
	}
	recording_warn(
		snapshot->recording,
		"source %s (%s) is skipped, since only the types ETM4 and ETE are decoded; read it with OpenCSD",
		name, type);
	section = ini_section(device, "regs");
	vec_push(&snapshot->recording->etm.sources,
		 (struct etm_source){ .is_foreign = true,
				      .trace_id = read_foreign_id(&section),
				      .sink = sink,
				      .cpu = -1,
				      .tid = NO_THREAD });
}
