// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

#include "capture/mapped_file.h"
#include "capture/synthesize.h"
#include "capture/system.h"

void synthesize_name(struct sink *sink, const struct record_trailer *who)
{
	__autofree char *name = system_read_line("/proc/%u/task/%u/comm", who->pid, who->tid);
	struct record_comm record = { { PERF_RECORD_COMM }, who->pid, who->tid };

	if (name)
		record_send_parts(sink, &record, sizeof(record), name, who);
}

static u64 take_number(char **text, int base)
{
	u64 value = strtoull(*text, text, base);

	if (**text)
		++*text;
	return value;
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE NAME". Returns the name, or NULL if it is not code. */
static const char *parse_mapping(char *line, struct record_mmap2 *record)
{
	const char *access;

	line[strcspn(line, "\n")] = '\0';
	record->address = take_number(&line, 16);
	record->length = take_number(&line, 16) - record->address;
	access = strsep(&line, " ");
	if (!line || strlen(access) != 4 || access[2] != 'x')
		return NULL;
	record->protection = PROT_EXEC | (access[0] == 'r' ? PROT_READ : 0) |
			     (access[1] == 'w' ? PROT_WRITE : 0);
	record->flags = access[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	record->file_offset = take_number(&line, 16);
	record->major = take_number(&line, 16);
	record->minor = take_number(&line, 16);
	record->inode = take_number(&line, 10);
	line += strspn(line, " ");
	if (strlen(line) >= PATH_MAX)
		return "//toolong";
	/* The kernel's own records call every anonymous mapping this, even a named one. */
	return *line && strncmp(line, "[anon", strlen("[anon")) != 0 ? line : "//anon";
}

static void add_build_id(struct record_mmap2 *record, const char *name)
{
	__autoclose int fd = mapped_file_open(record, name);
	struct build_id id = fd >= 0 ? build_id_of_fd(fd) : (struct build_id){};

	if (!id.size)
		return;
	record->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	record->build_id_size = id.size;
	memset(record->reserved, 0, sizeof(record->reserved));
	memcpy(record->build_id, id.bytes, sizeof(id.bytes));
}

static int synthesize_mappings(struct sink *sink, const struct record_trailer *who)
{
	/* By thread, since a leader that has exited has no mappings. */
	__autofree char *path = xasprintf("/proc/%u/task/%u/maps", who->pid, who->tid);
	__autofree char *line = NULL;
	FILE *maps = fopen(path, "re");
	size_t capacity = 0, lines = 0;

	if (!maps)
		return errno == EACCES || errno == EPERM ? -EACCES : -ESRCH;
	for (; getline(&line, &capacity, maps) >= 0; lines++) {
		struct record_mmap2 record = {
			.header = { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER },
			.pid = who->pid,
			.tid = who->tid,
		};
		const char *name = parse_mapping(line, &record);

		if (!name)
			continue;
		add_build_id(&record, name);
		record_send_parts(sink, &record, sizeof(record), name, who);
	}
	fclose(maps);
	return lines ? 0 : -ESRCH;
}

int synthesize_process(struct sink *sink, const struct record_trailer *stamp, bool with_names)
{
	struct record_trailer who = *stamp;
	pid_vec threads = {};
	int ret = -ESRCH;

	system_list_ids(&threads, "/proc/%u/task", who.pid);
	vec_for_each(tid, &threads) {
		who.tid = *tid;
		if (with_names)
			synthesize_name(sink, &who);
		if (ret == -ESRCH)
			ret = synthesize_mappings(sink, &who);
	}
	vec_free(&threads);
	return ret;
}
