// SPDX-License-Identifier: GPL-2.0
#include <stddef.h> /* hashtab.h forgets it */
#include <libiberty/hashtab.h>
#include <sys/stat.h>

#include "base/file.h"
#include "capture/mapped_file.h"

struct build_id mapped_file_build_id(const struct record_mmap2 *mapping)
{
	if (!(mapping->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
		return (struct build_id){};
	return build_id_from_bytes(mapping->build_id, mapping->build_id_size);
}

u64 mapped_file_identity(const struct record_mmap2 *mapping)
{
	size_t size =
		offsetof(struct record_mmap2, protection) - offsetof(struct record_mmap2, major);

	return (u64)htab_hash_string(mapping->filename) << 32 |
	       iterative_hash(&mapping->major, size, 0) | 1;
}

static bool is_mapped_file(const struct record_mmap2 *mapping, int fd)
{
	struct build_id wanted = mapped_file_build_id(mapping), found;
	struct stat status;

	if (!wanted.size)
		return !fstat(fd, &status) && status.st_ino == mapping->inode;
	found = build_id_of_fd(fd);
	return build_id_equal(&wanted, &found);
}

int mapped_file_open(const struct record_mmap2 *mapping, const char *name)
{
	/* The first is the surest, but needs more privilege. The last outlives the process. */
	__autofree char *link = xasprintf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, mapping->tid,
					  mapping->address, mapping->address + mapping->length);
	__autofree char *in_its_root = xasprintf("/proc/%u/root%s", mapping->tid, name);
	const char *paths[] = { link, in_its_root, name };

	if (name[0] != '/' || name[1] == '/')
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		int fd = file_open_regular(paths[i]);

		if (fd >= 0 && is_mapped_file(mapping, fd))
			return fd;
		cleanup_close(&fd);
	}
	return -1;
}
