/* SPDX-License-Identifier: GPL-2.0 */
/* A command that is forked first, and execs only once everything is ready for it. */
#ifndef AUXTAP_CAPTURE_LAUNCH_H
#define AUXTAP_CAPTURE_LAUNCH_H

#include <sys/types.h>

#include "base/error.h"

struct launch {
	char *program; /* the file that PATH leads to */
	pid_t pid;
	int gate; /* a socket: a byte lets the child exec, and its errno comes back if that fails */
	bool reaped;
	int status; /* as a shell would report it, once it is reaped */
};

/* The child has the limits and signal settings that the caller has now. */
int launch_prepare(struct launch *launch, char *const *argv, struct error *err);

/* Does not wait for the exec, since a traced child needs its tracer to get through that. */
void launch_release(struct launch *launch);

/* Whether it has exited. With @block, waits until it has. */
bool launch_reap(struct launch *launch, bool block);

/* For one that has been reaped: fails if it never got to run the command. */
int launch_check(struct launch *launch, struct error *err);

/* A child that was not released exits by itself. One that was is left alone. */
void launch_free(struct launch *launch);

#endif
