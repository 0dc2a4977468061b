// SPDX-License-Identifier: GPL-2.0
/*
 * An Arm snapshot directory (ARM-ECM-0611873), as debuggers and CSAL write it. snapshot.ini lists a
 * file for each device, and one that says which source traced which core into which buffer.
 */
#include <strings.h>

#include "perfdata/snapshot.h"

const char *snapshot_path(struct snapshot *snapshot, const char *name)
{
	__autofree char *path = concat(snapshot->directory, "/", name, NULL);

	/* The debuggers that write snapshots also run on Windows. */
	for (char *c = path + strlen(snapshot->directory); *c; c++)
		if (*c == '\\')
			*c = '/';
	return intern(&snapshot->reader.strings, path);
}

/* Opens the file @name, which @line of @section gives. Returns a negative number on failure. */
static int open_named(struct snapshot *snapshot, const struct ini_section *section, int line,
		      const char *name)
{
	int fd = file_open_regular(snapshot_path(snapshot, name));

	if (fd < 0)
		ini_fail(section, line,
			 "cannot read %s: %s; copy the whole snapshot, or correct that name",
			 snapshot_path(snapshot, name), strerror(-fd));
	return fd;
}

static struct ini_file read_named(struct snapshot *snapshot, const struct ini_section *section,
				  struct ini_setting setting)
{
	const char *path = snapshot_path(snapshot, setting.value);
	int fd = open_named(snapshot, section, setting.line, setting.value);

	return fd < 0 ? (struct ini_file){ &snapshot->reader, path } :
			ini_file_read(&snapshot->reader, path, fd);
}

/* Further streams of a source carry data trace. */
static bool is_instruction_stream(const struct ini_setting *link)
{
	return !strpbrk(link->detail, "123456789");
}

/*
 * A source can be replicated into several buffers. It counts once: in the first, or in the one that
 * @is_chosen. Returns false if @buffer holds only what counts elsewhere.
 */
static bool add_sources(struct snapshot *snapshot, const char *buffer, bool is_chosen, u32 sink)
{
	struct ini_section links = ini_section(&snapshot->trace, "source_buffers");
	bool is_linked = false, is_needed = is_chosen;

	vec_for_each(link, &links.settings) {
		ini_list buffers = ini_items(&links, *link);

		vec_for_each(name, &buffers) {
			is_linked |= *name == buffer;
			if (*name != buffer || !is_instruction_stream(link) ||
			    (!is_chosen && name != buffers.items))
				continue;
			snapshot_add_source(snapshot, link->name, sink);
			is_needed = true;
		}
		vec_free(&buffers);
	}
	if (!is_linked)
		recording_warn(
			snapshot->recording,
			"no source writes to buffer %s; check the names under [source_buffers] in %s",
			buffer, snapshot->trace.path);
	return is_needed || !is_linked;
}

static void add_all_sources(struct snapshot *snapshot, u32 sink)
{
	size_t count = 0;

	vec_for_each(device, &snapshot->devices) {
		if (strcasecmp(snapshot_describe(device, "class"), "trace_source") != 0)
			continue;
		snapshot_add_source(snapshot, snapshot_describe(device, "name"), sink);
		count++;
	}
	if (!count)
		recording_warn(
			snapshot->recording,
			"no device has class=trace_source; add the source's file under [device_list] in %s",
			snapshot->index.path);
}

/* A buffer is its files, one after another. Returns its size. */
static u64 add_data(struct snapshot *snapshot, const struct ini_section *buffer, u32 sink)
{
	struct ini_setting setting = ini_need(buffer, "file", "trace.bin");
	struct recording *recording = snapshot->recording;
	ini_list names = ini_items(buffer, setting);
	u64 size = 0;

	vec_for_each(name, &names) {
		__autoclose int fd = open_named(snapshot, buffer, setting.line, *name);
		struct file_data file = {};
		int ret = fd < 0 ? 0 : file_map_fd(&file, fd);

		if (ret)
			ini_fail(buffer, setting.line, "cannot read %s: %s; copy it again", *name,
				 strerror(-ret));
		vec_push(&recording->buffers, file);
		aux_queues_add_data(&recording->queues, (struct aux_owner){ sink, -1 }, sink, size,
				    0, file_cursor(&file));
		size += file.size;
	}
	vec_free(&names);
	return size;
}

static void add_buffer(struct snapshot *snapshot, const struct ini_section *buffer, u32 sink)
{
	struct ini_setting format = ini_need(buffer, "format", "coresight");
	struct aux_mark end = { .raw = !strcasecmp(format.value, "source_data") };
	struct recording *recording = snapshot->recording;
	struct aux_owner owner = { sink, -1 };

	if (!end.raw && strcasecmp(format.value, "coresight") != 0)
		ini_fail(
			buffer, format.line,
			"the format '%s' is not supported; export the buffer as coresight or source_data",
			format.value);
	end.offset = add_data(snapshot, buffer, sink);
	aux_queues_add_mark(&recording->queues, owner, 0, end);
	map_slot(&recording->etm.sinks, etm_owner_key(owner))->value = sink + 1ULL;
}

static void add_buffers(struct snapshot *snapshot, const char *wanted)
{
	struct ini_section section = ini_section(&snapshot->trace, "trace_buffers");
	ini_list ids = ini_items(&section, ini_need(&section, "buffers", "buffer0"));
	bool is_shared = ids.count == 1 && !ini_section(&snapshot->trace, "source_buffers").line;
	__autofree char *names = xstrdup("");
	u32 sink = 0;

	vec_for_each(id, &ids) {
		struct ini_section buffer = ini_section(&snapshot->trace, *id);
		const char *name = ini_need(&buffer, "name", "ETB_0").value,
			   *file = ini_find(&buffer, "file").value;

		names = reconcat(names, names, *names ? ", " : "", name, " (", file, ")", NULL);
		if (wanted && strcmp(wanted, name) != 0 && strcmp(wanted, file) != 0)
			continue;
		if (is_shared)
			add_all_sources(snapshot, sink);
		if (is_shared || add_sources(snapshot, name, wanted, sink))
			add_buffer(snapshot, &buffer, sink++);
	}
	if (!sink)
		ini_fail(&section, 0, "there is no trace buffer %s; it has: %s", wanted ?: "at all",
			 *names ? names : "none");
	vec_free(&ids);
}

static void read_devices(struct snapshot *snapshot)
{
	struct ini_section list = ini_section(&snapshot->index, "device_list");

	if (!list.settings.count)
		ini_need(&list, "device0", "cpu_0.ini");
	vec_for_each(entry, &list.settings) {
		struct ini_section device;

		vec_push(&snapshot->devices, read_named(snapshot, &list, *entry));
		device = ini_section(vec_last(&snapshot->devices), "device");
		ini_need(&device, "name", "cpu_0");
	}
}

static void check_version(struct snapshot *snapshot)
{
	struct ini_section section = ini_section(&snapshot->index, "snapshot");
	struct ini_setting version = ini_find(&section, "version");

	if (version.line && strtoul(version.value, NULL, 10) != 1)
		ini_fail(&section, version.line,
			 "version '%s' is not known; export the snapshot as version 1.0",
			 version.value);
}

static int read_snapshot(struct snapshot *snapshot, const char *buffer)
{
	const char *path = snapshot_path(snapshot, "snapshot.ini");
	int fd = file_open_regular(path);
	struct ini_section trace;

	if (fd < 0)
		return error_set(
			snapshot->reader.err, -fd,
			"cannot read %s: %s; name a perf.data file, or a whole Arm snapshot directory",
			path, strerror(-fd));
	snapshot->index = ini_file_read(&snapshot->reader, path, fd);
	check_version(snapshot);
	read_devices(snapshot);
	trace = ini_section(&snapshot->index, "trace");
	if (!trace.line)
		ini_fail(
			&trace, 0,
			"there is no [trace] section; take the snapshot again with its trace buffers");
	snapshot->trace = read_named(snapshot, &trace, ini_need(&trace, "metadata", "trace.ini"));
	if (!snapshot->reader.status)
		add_buffers(snapshot, buffer);
	return snapshot->reader.status;
}

int recording_open_snapshot(struct recording *recording, const char *directory, const char *buffer,
			    struct error *err)
{
	struct snapshot snapshot = { recording, directory, { err } };
	int ret;

	*recording = (struct recording){};
	etm_format_init(&recording->etm);
	ret = read_snapshot(&snapshot, buffer);
	if (etm_has_own_source(&recording->etm))
		recording->format = &recording->etm.format;
	history_finish(&recording->history);
	aux_queues_finish(&recording->queues);

	vec_for_each(device, &snapshot.devices)
		ini_file_free(device);
	vec_free(&snapshot.devices);
	ini_file_free(&snapshot.index);
	ini_file_free(&snapshot.trace);
	map_free(&snapshot.images);
	map_free(&snapshot.mapped_cores);
	intern_free(&snapshot.reader.strings);
	return ret;
}
