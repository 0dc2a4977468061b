/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An image is one piece of code, such as an ELF file, wherever and however often it is mapped.
 * Addresses within it are the ones it was linked for, so all processes share what is learnt.
 */
#ifndef AUXTAP_PROCESS_IMAGE_H
#define AUXTAP_PROCESS_IMAGE_H

#include <pthread.h>

#include "base/file.h"
#include "base/intern.h"
#include "base/map.h"
#include "process/build_id.h"
#include "process/symbols.h"

#define KERNEL_PATH	 "[kernel.kallsyms]"
#define VDSO_PATH	 "[vdso]"
#define COMPAT_VDSO_PATH "[vdso32]"

/* Executable bytes, and where they are in the file and in the image. */
struct image_segment {
	u64 address;
	u64 offset;
	struct cursor bytes;
};

struct image {
	struct image_set *set;
	const char *path;	  /* as recorded */
	const char *name;	  /* as shown */
	struct build_id build_id; /* what the recording asks for */
	struct image *same_path;  /* the next image of this path, with another build ID */

	/* The rest is valid after image_load(), and does not change. */
	pthread_mutex_t lock;
	bool loaded;
	bool fixed;	/* it runs at its own addresses, so its branches can lead to other images */
	bool unchecked; /* its file was taken on trust, for want of a build ID */
	char *problem;	/* why it has no code, as "cause; next step" */
	char *found_at; /* the path of its ELF file, if it has one */
	u16 machine;	/* of that */
	u64 entry;
	struct file_data file;
	VEC(struct image_segment) segments; /* by address */
	struct symbol_table symbols;

	/* The recording has it in place of a file, and it is mapped at its own addresses. */
	bool carried;
	VEC(u8) bytes;
	bool borrows_symbols;

	struct source *source; /* opened on first use; see source.h */
};

/* A place in an image. With no image, @address is a virtual one at which no code is known. */
struct code_address {
	struct image *image;
	u64 address;
};

/* A file that the recording carries. */
struct embedded_file {
	struct build_id build_id;
	u64 size;
	VEC(u8) bytes;		     /* fewer than @size if the recording is cut short */
	struct symbol_table symbols; /* if its debug file had more than it has itself */
};

/* The images of a recording. A zeroed set is empty. */
struct image_set {
	const char *symfs;     /* put before every path; may be NULL */
	bool from_this_kernel; /* then our own vDSO is the recording's */
	bool has_compat_vdso;  /* the kernel is 64-bit, so 32-bit processes have another one */
	VEC(struct image *) images;
	struct intern_set paths;
	struct map by_path;    /* interned path -> image */
	struct map listed_ids; /* interned path -> struct build_id */
	struct map embedded;   /* start of the build ID -> struct embedded_file */
};

/* Records the build ID of @path for mappings that do not carry their own. */
void image_set_list_id(struct image_set *set, const char *path, const struct build_id *id);

/* Finds or adds an embedded file, for the caller to add its bytes. */
struct embedded_file *image_set_embed(struct image_set *set, const struct build_id *id, u64 size);

/* Finds or adds an image, without touching its file. @id may be NULL or empty. */
struct image *image_set_get(struct image_set *set, const char *path, const struct build_id *id);

/* Adds an image that is loaded already: the caller gives it segments and symbols. */
struct image *image_set_add_fixed(struct image_set *set, const char *path);

void image_set_free(struct image_set *set);

/* Finds the file, checks its build ID and reads its symbols, once. Any thread may call it. */
void image_load(struct image *image);

/* Takes the code and symbols of @image from the file at @fd, which has the right build ID. */
int image_read_file(struct image *image, int fd, const char *path);

/* The vDSO of this process. */
struct cursor image_own_vdso(void);

/* Finds the address in a loaded image of the byte at @offset in its file, if that is code. */
bool image_address(const struct image *image, u64 offset, u64 *address);

/* The code from @address to the end of its segment; empty if there is none. */
struct cursor image_code(const struct image *image, u64 address);

#endif
