// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "capture/code_jit.h"
#include "capture/mapped_file.h"

static int open_in_proc(u32 pid, const char *name, int flags)
{
	__autofree char *path = xasprintf("/proc/%u/%s", pid, name);

	return open(path, flags | O_CLOEXEC);
}

/* A runtime names its map after the pid that it sees: the last of the NSpid line. */
static char *map_name_of(u32 pid)
{
	__autofree char *path = xasprintf("/proc/%u/status", pid), *line = NULL;
	FILE *status = fopen(path, "re");
	size_t size = 0;

	while (status && getline(&line, &size, status) > 0)
		if (!strncmp(line, "NSpid:\t", strlen("NSpid:\t")))
			pid = strtoul(strrchr(line, '\t'), NULL, 10);
	if (status)
		fclose(status);
	return xasprintf("perf-%u.map", pid);
}

/* A map has no bytes, so each line must be seen while its process still has them. */
void jit_watch_file(struct code_jit *jit, int fd, u32 events)
{
	__autofree char *path = xasprintf("/proc/self/fd/%d", fd);

	if (!jit->needs_bytes)
		return;
	if (!jit->is_watching)
		jit->changes_fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	jit->is_watching = true;
	inotify_add_watch(jit->changes_fd, path, events);
}

static void read_news(struct code_jit *jit, struct jit_process *process)
{
	struct growing_file *file = process->dump.fd >= 0 ? &process->dump : &process->map;
	u64 offset;

	do {
		offset = file->offset;
		(file == &process->dump ? jit_read_dump : jit_read_map)(jit, process);
	} while (file->offset - offset > JIT_READ_LIMIT / 2);
}

/* Each runtime takes up to four descriptors, and a host can have hundreds. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static struct jit_process *watch(struct code_jit *jit, const struct perf_event_header *record,
				 u32 pid, u32 tid)
{
	const struct record_trailer *trailer =
		(const void *)((const u8 *)record + record->size - sizeof(*trailer));
	struct map_slot *slot = map_slot(&jit->processes, pid);
	struct jit_process *process = slot->pointer;
	__autoclose int directory = -1;
	struct stat status;

	if (process)
		return process;
	raise_descriptor_limit();
	directory = open_in_proc(pid, ".", O_PATH);
	slot->pointer = process = xmalloc(sizeof(*process));
	*process = (struct jit_process){
		.pid = pid,
		.exit_fd = syscall(SYS_pidfd_open, pid, 0),
		/* Strictly after @record, which may follow its code in the file and must not undo
		   it. */
		.since = trailer->time + 1,
		.dump.fd = -1,
		.map.fd = -1,
		.map_name = map_name_of(pid),
		.tmp_fd = open_in_proc(tid, "root/tmp", O_PATH),
		.memory_fd = jit->needs_bytes ? open_in_proc(tid, "mem", O_RDONLY) : -1,
		.owner = fstat(directory, &status) ? getuid() : status.st_uid,
	};
	jit_watch_file(jit, process->tmp_fd, IN_CREATE);
	read_news(jit, process);
	return process;
}

void code_jit_see(struct code_jit *jit, const struct record_mmap2 *mapping)
{
	const char *name = mapping->filename;
	struct jit_process *process;

	/* A runtime maps its dump as executable just so that it shows up here. */
	if (!fnmatch("jit-[0-9]*.dump", lbasename(name), 0)) {
		process = watch(jit, &mapping->header, mapping->pid, mapping->tid);
		if (process->dump.fd < 0)
			process->dump.fd = mapped_file_open(mapping, name);
	} else if (!strcmp(name, "//anon") || !fnmatch("\\[anon*", name, 0) ||
		   !fnmatch("/memfd:*", name, 0) || !fnmatch("/dev/zero*", name, 0)) {
		watch(jit, &mapping->header, mapping->pid, mapping->tid);
	}
}

/* A child goes on compiling into the memory that it has inherited, and has a map of its own. */
void code_jit_see_fork(struct code_jit *jit, const struct record_fork *fork)
{
	if (fork->pid != fork->parent_pid && map_get(&jit->processes, fork->parent_pid))
		watch(jit, &fork->header, fork->pid, fork->tid);
}

byte_vec jit_read_new(const struct growing_file *file)
{
	byte_vec bytes = {};
	struct stat status;
	ssize_t size;

	if (fstat(file->fd, &status) || (u64)status.st_size <= file->offset)
		return bytes;
	vec_reserve(&bytes, min(status.st_size - file->offset, JIT_READ_LIMIT));
	size = pread(file->fd, bytes.items, bytes.capacity, file->offset);
	bytes.count = max(size, 0);
	return bytes;
}

void jit_send_function(struct code_jit *jit, const struct jit_process *process, u64 time,
		       struct symbol function, struct cursor bytes)
{
	struct note_code note = { .time = max(time, process->since),
				  .address = function.start,
				  .size = function.end - function.start,
				  .pid = process->pid };

	write_code(jit->sink, &note, JIT_OBJECT_NAME, jit->needs_bytes ? bytes : (struct cursor){});
	write_symbols(jit->sink, &function, 1);
}

static void free_process(struct jit_process *process)
{
	const int fds[] = { process->exit_fd, process->dump.fd, process->map.fd, process->tmp_fd,
			    process->memory_fd };

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		cleanup_close(&fds[i]);
	map_free(&process->loads);
	free(process->map_name);
	free(process);
}

void code_jit_forget(struct code_jit *jit, u32 pid)
{
	struct jit_process *process = map_get_pointer(&jit->processes, pid);

	if (!process)
		return;
	read_news(jit, process);
	free_process(process);
	map_remove(&jit->processes, pid);
}

void code_jit_sweep(struct code_jit *jit)
{
	VEC(u32) gone = {};
	char changes[4096];

	while (jit->is_watching &&
	       read(jit->changes_fd, changes, sizeof(changes)) == sizeof(changes))
		;

	map_for_each(slot, &jit->processes) {
		struct jit_process *process = slot->pointer;

		if (process->exit_fd < 0 ||
		    poll(&(struct pollfd){ process->exit_fd, POLLIN }, 1, 0))
			vec_push(&gone, process->pid);
		else
			read_news(jit, process);
	}
	vec_for_each(pid, &gone)
		code_jit_forget(jit, *pid);
	vec_free(&gone);
}

void code_jit_free(struct code_jit *jit)
{
	map_for_each(slot, &jit->processes)
		free_process(slot->pointer);
	map_free(&jit->processes);
	if (jit->is_watching)
		cleanup_close(&jit->changes_fd);
}
