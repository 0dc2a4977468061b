// SPDX-License-Identifier: GPL-2.0
/*
 * An Arm snapshot directory, as debuggers and CSAL write it. snapshot.ini lists a file for each
 * device and one that says which source traced which core into which buffer. Each core stands in
 * for a thread, whose code is that core's memory dumps.
 */
#include <ini.h>
#include <strings.h>

#include "perfdata/recording.h"

struct setting {
	const char *section;
	const char *name;
	const char *value;
};

struct ini_file {
	struct intern_set *strings;
	VEC(struct setting) settings;
};

struct snapshot {
	struct recording *recording;
	const char *directory;
	struct intern_set strings;
	struct ini_file index;
	struct ini_file trace;
	VEC(struct ini_file) devices;
	struct map images; /* by a description, since cores often share their dumps */
	struct map mapped_cores;
};

static int keep_setting(void *data, const char *section, const char *name, const char *value)
{
	struct ini_file *file = data;

	/* The parser takes the colon in "TRCIDR0(id:0x78)=1" for the end of the name. */
	if (strchr(name, '(') && !strchr(name, ')') && strchr(value, '='))
		value = strchr(value, '=') + 1;

	vec_push(&file->settings,
		 (struct setting){ intern(file->strings, section), intern(file->strings, name),
				   intern(file->strings, value) });
	return true;
}

static const char *path_of(struct snapshot *snapshot, const char *name)
{
	__autofree char *path = concat(snapshot->directory, "/", name, NULL);

	/* The debuggers that write snapshots also run on Windows. */
	for (char *c = path + strlen(snapshot->directory); *c; c++)
		if (*c == '\\')
			*c = '/';

	return intern(&snapshot->strings, path);
}

static int read_ini(struct snapshot *snapshot, struct ini_file *file, const char *name,
		    struct error *err)
{
	const char *path = path_of(snapshot, name);
	int fd = file_open_regular(path), line;
	FILE *stream = fd < 0 ? NULL : fdopen(fd, "r");

	*file = (struct ini_file){ &snapshot->strings };
	if (!stream)
		return error_set(
			err, ENOENT,
			"cannot read %s: %s; name a perf.data file, or a whole Arm snapshot directory",
			path, strerror(-fd));
	line = ini_parse_file(stream, keep_setting, file);
	fclose(stream);
	return line ? error_set(err, EINVAL,
				"%s, line %d: expected [section] or name=value; mend that line",
				path, line) :
		      0;
}

/* Returns "" if it is absent. Details in brackets, as in "TRCIDR0(0x078)", are no part of a name.
 */
static const char *look_up(const struct ini_file *file, const char *section, const char *name)
{
	size_t length = strlen(name);

	vec_for_each(setting, &file->settings)
		if (!strcasecmp(setting->section, section) &&
		    !strncasecmp(setting->name, name, length) && strchr("(", setting->name[length]))
			return setting->value;
	return "";
}

static u64 look_up_number(const struct ini_file *file, const char *section, const char *name)
{
	return strtoull(look_up(file, section, name), NULL, 0);
}

#define for_each_setting(setting, file, in_section) \
	vec_for_each(setting, &(file)->settings)    \
		if (!strcasecmp(setting->section, in_section))

static const struct ini_file *find_device(const struct snapshot *snapshot, const char *name)
{
	vec_for_each(device, &snapshot->devices)
		if (!strcmp(look_up(device, "device", "name"), name))
			return device;
	return NULL;
}

static void map_dump(struct snapshot *snapshot, const struct ini_file *core, const char *section,
		     s32 tid)
{
	struct raw_image raw = {
		path_of(snapshot, look_up(core, section, "file")),
		look_up_number(core, section, "offset"),
		look_up_number(core, section, "length") ?: UINT64_MAX,
		look_up_number(core, section, "address"),
	};
	__autofree char *key = xasprintf("%" PRIx64 " %" PRIx64 " %" PRIx64 " %s", raw.offset,
					 raw.size, raw.address, raw.path);
	struct map_slot *slot =
		map_slot(&snapshot->images, (uintptr_t)intern(&snapshot->strings, key));

	if (!slot->pointer)
		slot->pointer = recording_load_raw_image(snapshot->recording, &raw);
	recording_map_raw_image(snapshot->recording, tid, &raw, slot->pointer);
}

/* Returns the number of the core that @source traces, or -1. */
static s32 map_core(struct snapshot *snapshot, const char *source)
{
	const struct ini_file *core = NULL;
	s32 number;

	for_each_setting(link, &snapshot->trace, "core_trace_sources")
		if (!strcmp(link->value, source))
			core = find_device(snapshot, link->name);
	if (!core)
		return -1;
	number = core - snapshot->devices.items;
	if (map_slot(&snapshot->mapped_cores, number)->value++)
		return number;
	history_add(&snapshot->recording->history,
		    (struct change){ .kind = CHANGE_COMM,
				     .pid = number,
				     .tid = number,
				     .name = look_up(core, "device", "name") });
	vec_for_each(setting, &core->settings)
		if (!strncasecmp(setting->section, "dump", strlen("dump")) &&
		    !strcasecmp(setting->name, "file"))
			map_dump(snapshot, core, setting->section, number);
	return number;
}

static void add_source(struct snapshot *snapshot, const char *name, u32 sink)
{
	const struct ini_file *device = find_device(snapshot, name);
	const char *type = device ? look_up(device, "device", "type") : "not described";
	bool is_ete = !strncasecmp(type, "ETE", strlen("ETE"));
	struct etm_source source = { .sink = sink,
				     .is_foreign = !is_ete &&
						   strncasecmp(type, "ETM4", strlen("ETM4")) != 0 };

	if (source.is_foreign)
		recording_warn(snapshot->recording,
			       "source %s (%s) is skipped, since only ETMv4 and ETE are decoded",
			       name, type);
	if (!device)
		return;
	source.registers = (struct etm_registers){
		look_up_number(device, "regs", "TRCCONFIGR"),
		look_up_number(device, "regs", "TRCIDR0"),
		look_up_number(device, "regs", "TRCIDR1"),
		look_up_number(device, "regs", "TRCIDR2"),
		look_up_number(device, "regs", "TRCIDR8"),
		is_ete,
	};
	/* STM and ITM keep their IDs in their control registers. */
	source.trace_id = (look_up_number(device, "regs", "TRCTRACEIDR") |
			   look_up_number(device, "regs", "ETMTRACEIDR") |
			   look_up_number(device, "regs", "STMTCSR") >> 16 |
			   look_up_number(device, "regs", "ITMTCR") >> 16) %
			  ETM_TRACE_IDS;
	source.cpu = source.is_foreign ? -1 : map_core(snapshot, name);
	source.tid = source.cpu >= 0 ? source.cpu : INT32_MAX;
	vec_push(&snapshot->recording->etm.sources, source);
}

static int add_buffer(struct snapshot *snapshot, const char *section, struct error *err)
{
	struct recording *recording = snapshot->recording;
	const char *name = look_up(&snapshot->trace, section, "name"),
		   *format = look_up(&snapshot->trace, section, "format");
	size_t other_sources = recording->etm.sources.count;
	u32 sink = recording->buffers.count;
	struct aux_owner owner = { sink, -1 };
	struct aux_mark end = { .raw = !strcasecmp(format, "source_data") };
	struct file_data file;
	int ret;

	if (!end.raw && strcasecmp(format, "coresight") != 0)
		return error_set(
			err, ENOTSUP,
			"buffer %s has the format '%s'; export it as coresight or source_data",
			name, format);
	ret = file_map(&file, path_of(snapshot, look_up(&snapshot->trace, section, "file")), err);
	if (ret)
		return ret;
	vec_push(&recording->buffers, file);
	end.offset = file.size;
	aux_queues_add_data(&recording->queues, owner, sink, 0, 0, file_cursor(&file));
	aux_queues_add_mark(&recording->queues, owner, 0, end);
	map_slot(&recording->etm.sinks, etm_owner_key(owner))->value = sink + 1ULL;
	for_each_setting(link, &snapshot->trace, "source_buffers")
		if (!strcmp(link->value, name))
			add_source(snapshot, link->name, sink);
	if (recording->etm.sources.count == other_sources)
		recording_warn(
			recording,
			"no described source writes to buffer %s; check the names under [source_buffers]",
			name);
	return 0;
}

static int add_buffers(struct snapshot *snapshot, const char *wanted, struct error *err)
{
	__autofree char *list = xstrdup(look_up(&snapshot->trace, "trace_buffers", "buffers")),
			*names = xstrdup("");
	char *state;
	int ret = 0;

	for (char *section = strtok_r(list, ", ", &state); section && !ret;
	     section = strtok_r(NULL, ", ", &state)) {
		const char *name = look_up(&snapshot->trace, section, "name"),
			   *file = look_up(&snapshot->trace, section, "file");

		names = reconcat(names, names, *names ? ", " : "", name, " (", file, ")", NULL);
		if (!wanted || !strcmp(wanted, name) || !strcmp(wanted, file))
			ret = add_buffer(snapshot, section, err);
	}
	if (!ret && !snapshot->recording->buffers.count)
		return error_set(err, ENOENT, "%s has no trace buffer %s; it has: %s",
				 snapshot->directory, wanted ?: "at all", *names ? names : "none");
	return ret;
}

static int read_snapshot(struct snapshot *snapshot, const char *buffer, struct error *err)
{
	int ret = read_ini(snapshot, &snapshot->index, "snapshot.ini", err);

	for_each_setting(device, &snapshot->index, "device_list") {
		vec_push(&snapshot->devices, (struct ini_file){});
		ret = ret ?: read_ini(snapshot, vec_last(&snapshot->devices), device->value, err);
	}
	if (!ret && !*look_up(&snapshot->index, "trace", "metadata"))
		return error_set(err, ENOENT,
				 "%s has no trace; take the snapshot again with its trace buffers",
				 snapshot->directory);
	ret = ret   ?:
		      read_ini(snapshot, &snapshot->trace,
			       look_up(&snapshot->index, "trace", "metadata"), err);
	return ret ?: add_buffers(snapshot, buffer, err);
}

int recording_open_snapshot(struct recording *recording, const char *directory, const char *buffer,
			    struct error *err)
{
	struct snapshot snapshot = { recording, directory };
	int ret;

	*recording = (struct recording){ .format = &recording->etm.format };
	etm_format_init(&recording->etm);
	ret = read_snapshot(&snapshot, buffer, err);
	history_finish(&recording->history);
	aux_queues_finish(&recording->queues);

	vec_for_each(device, &snapshot.devices)
		vec_free(&device->settings);
	vec_free(&snapshot.devices);
	vec_free(&snapshot.index.settings);
	vec_free(&snapshot.trace.settings);
	map_free(&snapshot.images);
	map_free(&snapshot.mapped_cores);
	intern_free(&snapshot.strings);
	return ret;
}
