// SPDX-License-Identifier: GPL-2.0
/*
 * /tmp/perf-PID.map, with a line "START SIZE NAME" for each function. It has neither bytes nor
 * times, so both are taken when the line is first seen.
 */
#include <fcntl.h>
#include <sys/stat.h>

#include "capture/clock.h"
#include "capture/code_jit.h"

/* Anyone can plant a file in /tmp, and we may be root. */
static int open_map(const struct jit_process *process)
{
	int fd = openat(process->tmp_fd, process->map_name,
			O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct stat status;

	if (fd < 0 || (!fstat(fd, &status) && S_ISREG(status.st_mode) &&
		       (status.st_uid == process->owner || !status.st_uid)))
		return fd;
	close(fd);
	return -1;
}

static void send_line(struct code_jit *jit, const struct jit_process *process, char *line)
{
	u64 start = strtoull(line, &line, 16), size = strtoull(line, &line, 16);
	__autofree u8 *code = NULL;
	ssize_t found = 0;

	if (!size || size > JIT_READ_LIMIT)
		return;
	line += strspn(line, " \t");
	line[strcspn(line, "\r")] = '\0';
	if (process->memory_fd >= 0) {
		code = xmalloc(size);
		found = pread(process->memory_fd, code, size, start);
	}
	jit_send_function(jit, process, process->since,
			  (struct symbol){ start, start + size, line },
			  cursor_over(code, max(found, 0)));
}

void jit_read_map(struct code_jit *jit, struct jit_process *process)
{
	u8 *line, *end;
	byte_vec bytes;

	if (process->map.fd < 0) {
		process->map.fd = open_map(process);
		if (process->map.fd < 0)
			return;
		jit_watch_file(jit, process->map.fd, IN_MODIFY);
	}
	bytes = jit_read_new(&process->map);
	for (line = bytes.items;
	     line && (end = memchr(line, '\n', bytes.items + bytes.count - line)); line = end + 1) {
		*end = '\0';
		send_line(jit, process, (char *)line);
		process->map.offset += end + 1 - line;
	}
	/* Code that takes the place of this can only be newer. */
	if (bytes.count)
		process->since = perf_clock_read().now ?: process->since;
	vec_free(&bytes);
}
