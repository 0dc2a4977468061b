// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <xxhash.h>

#include "base/file.h"
#include "process/build_id.h"

struct build_id build_id_from_bytes(const void *bytes, size_t size)
{
	struct build_id id = { .size = min(size, BUILD_ID_MAX) };

	if (id.size)
		memcpy(id.bytes, bytes, id.size);
	return id;
}

struct build_id build_id_of_elf(Elf *elf)
{
	const void *bytes = NULL;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	return build_id_from_bytes(bytes, size > 0 ? size : 0);
}

static struct build_id build_id_and_close(Elf *elf)
{
	struct build_id id = build_id_of_elf(elf);

	elf_end(elf);
	return id;
}

struct build_id build_id_of_memory(const void *elf_image, size_t size)
{
	elf_version(EV_CURRENT);
	return build_id_and_close(elf_memory((char *)elf_image, size));
}

struct build_id build_id_of_fd(int fd)
{
	elf_version(EV_CURRENT);
	return build_id_and_close(elf_begin(fd, ELF_C_READ_MMAP, NULL));
}

struct build_id build_id_or_digest(const void *file, size_t size)
{
	struct build_id id = build_id_of_memory(file, size);
	XXH128_canonical_t digest;

	if (id.size)
		return id;
	XXH128_canonicalFromHash(&digest, XXH3_128bits(file, size));
	return build_id_from_bytes(digest.digest, sizeof(digest.digest));
}

struct build_id build_id_or_digest_of_fd(int fd)
{
	struct build_id id = {};
	struct file_data file;

	if (!file_map_fd(&file, fd) && file.size)
		id = build_id_or_digest(file.bytes, file.size);
	file_unmap(&file);
	return id;
}

/* Sizes are not compared: older perf versions pad a short ID and do not record its size. */
bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, BUILD_ID_MAX);
}

struct build_id_text build_id_text(const struct build_id *id)
{
	struct build_id_text text = { "none" };

	for (size_t i = 0; i < id->size; i++)
		snprintf(text.hex + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}
