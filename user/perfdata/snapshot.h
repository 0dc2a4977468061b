/* SPDX-License-Identifier: GPL-2.0 */
/* Shared by the readers of an Arm snapshot directory: snapshot*.c. */
#ifndef AUXTAP_PERFDATA_SNAPSHOT_H
#define AUXTAP_PERFDATA_SNAPSHOT_H

#include "perfdata/ini_file.h"
#include "perfdata/recording.h"

struct snapshot {
	struct recording *recording;
	const char *directory;
	struct ini_reader reader;
	struct ini_file index; /* snapshot.ini */
	struct ini_file trace;
	VEC(struct ini_file) devices;
	struct map images; /* by a description, since cores often share their dumps */
	struct map mapped_cores;
};

/* The path of a file that the snapshot calls @name. */
const char *snapshot_path(struct snapshot *snapshot, const char *name);

/* The value of @name in the [device] section, or "". */
const char *snapshot_describe(const struct ini_file *device, const char *name);

/* Adds the device called @name as a source that writes to @sink, and the code that it traces. */
void snapshot_add_source(struct snapshot *snapshot, const char *name, u32 sink);

#endif
