/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUXTAP_PROCESS_BUILD_ID_H
#define AUXTAP_PROCESS_BUILD_ID_H

#include <libelf.h>

#include "base/base.h"

#define BUILD_ID_MAX 20

/* A GNU build ID, cut and zero-padded to the 20 bytes that perf keeps. @size 0 means unknown. */
struct build_id {
	u8 bytes[BUILD_ID_MAX];
	u8 size;
};

struct build_id_text {
	char hex[2 * BUILD_ID_MAX + 1];
};

struct build_id build_id_from_bytes(const void *bytes, size_t size);
struct build_id build_id_of_elf(Elf *elf);
struct build_id build_id_of_memory(const void *elf_image, size_t size);
struct build_id build_id_of_fd(int fd);
/* For a file that has no build ID, a digest of its bytes stands in. */
struct build_id build_id_or_digest(const void *file, size_t size);
struct build_id build_id_or_digest_of_fd(int fd);

bool build_id_equal(const struct build_id *a, const struct build_id *b);

/* In hex, or "none". */
struct build_id_text build_id_text(const struct build_id *id);

#endif
