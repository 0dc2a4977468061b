// SPDX-License-Identifier: GPL-2.0
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "capture/launch.h"

#define STATUS_CANNOT_RUN 126
#define STATUS_SIGNALLED  128

static bool is_program(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK);
}

/* Done ahead of the exec, so that a typing error costs nobody an earlier recording. */
static char *find_program(const char *name)
{
	__autofree char *directories = xstrdup(getenv("PATH") ?: "/usr/bin:/bin");
	char *rest = directories;
	const char *directory;

	if (strchr(name, '/'))
		return is_program(name) ? xstrdup(name) : NULL;
	while ((directory = strsep(&rest, ":"))) {
		char *path = xasprintf("%s/%s", *directory ? directory : ".", name);

		if (is_program(path))
			return path;
		free(path);
	}
	return NULL;
}

static _Noreturn void run_child(int gate, const char *program, char *const *argv)
{
	char go;

	if (read(gate, &go, sizeof(go)) == sizeof(go)) {
		int error;

		execvp(program, argv);
		error = errno;
		send(gate, &error, sizeof(error), MSG_NOSIGNAL);
	}
	_exit(STATUS_CANNOT_RUN);
}

int launch_prepare(struct launch *launch, char *const *argv, struct error *err)
{
	int ends[2];

	*launch = (struct launch){ .program = find_program(argv[0]), .gate = -1 };
	if (!launch->program)
		return error_set(err, ENOENT,
				 "cannot run '%s': no such executable file; "
				 "check its name and PATH",
				 argv[0]);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_set(err, errno, "cannot run '%s': %m; raise 'ulimit -n'", argv[0]);

	launch->pid = fork();
	if (!launch->pid) {
		close(ends[0]);
		run_child(ends[1], launch->program, argv);
	}
	close(ends[1]);
	launch->gate = ends[0];
	if (launch->pid < 0)
		return error_set(err, errno, "cannot run '%s': %m; raise 'ulimit -u'", argv[0]);
	return 0;
}

void launch_release(struct launch *launch)
{
	/* This fails only if the child has been killed, which reaping it will show. */
	send(launch->gate, "", 1, MSG_NOSIGNAL);
}

bool launch_reap(struct launch *launch, bool block)
{
	int status;

	if (launch->reaped || waitpid(launch->pid, &status, block ? 0 : WNOHANG) != launch->pid)
		return launch->reaped;
	launch->reaped = true;
	launch->status =
		WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status);
	return true;
}

int launch_check(struct launch *launch, struct error *err)
{
	int error;

	if (recv(launch->gate, &error, sizeof(error), MSG_DONTWAIT) != sizeof(error))
		return 0;
	return error_set(err, error,
			 "cannot run %s: %s; check that it and its interpreter run here",
			 launch->program, strerror(error));
}

void launch_free(struct launch *launch)
{
	cleanup_close(&launch->gate);
	free(launch->program);
}
