// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <sys/uio.h>

#include "capture/code_files.h"
#include "capture/mapped_file.h"
#include "perfdata/write_code.h"
#include "process/image.h"

/* Returns whether @key is new to @set. */
static bool first_time(struct map *set, u64 key)
{
	return !map_slot(set, key)->value++;
}

/* Where a plain read would raise SIGBUS, as for a file that has shrunk, this fails. */
static u8 *copy_memory(pid_t pid, u64 address, size_t size)
{
	struct iovec to = { xmalloc(size), size }, from = { (void *)address, size };

	if (process_vm_readv(pid, &to, 1, &from, 1, 0) == (ssize_t)size)
		return to.iov_base;
	free(to.iov_base);
	return NULL;
}

static void embed_vdso(struct code_files *files, const char *name, struct cursor bytes)
{
	struct build_id id = build_id_or_digest(bytes.data, bytes.left);

	write_build_id(files->sink, name, &id, PERF_RECORD_MISC_USER);
	write_file(files->sink, &id, bytes);
}

void code_files_begin(struct code_files *files)
{
	/* Every process of our word size has the same one. */
	if (image_own_vdso().left)
		embed_vdso(files, VDSO_PATH, image_own_vdso());
}

static void see_compat_vdso(struct code_files *files, const struct record_mmap2 *mapping)
{
	__autofree u8 *bytes = copy_memory(mapping->tid, mapping->address, mapping->length);

	files->has_compat_vdso = bytes;
	if (bytes)
		embed_vdso(files, COMPAT_VDSO_PATH, cursor_over(bytes, mapping->length));
}

/* Returns whether it was embedded now. It is not if it has been overwritten in place. */
static bool embed(struct code_files *files, const struct kept_file *file)
{
	__autofree u8 *bytes = NULL;
	struct build_id id;
	u64 key = load_le(file->id.bytes, sizeof(u64));

	if (map_get(&files->embedded, key))
		return false;
	bytes = copy_memory(getpid(), (uintptr_t)file->data.bytes, file->data.size);
	if (!bytes)
		return false;
	id = build_id_or_digest(bytes, file->data.size);
	if (!build_id_equal(&id, &file->id))
		return false;
	write_file(files->sink, &id, cursor_over(bytes, file->data.size));
	return first_time(&files->embedded, key);
}

/* Another machine may lack the debug file, so what it says goes along. */
static void embed_symbols(struct code_files *files, int fd, const char *path)
{
	struct symbol_table table = {};

	symbol_table_read_elf(&table, fd, path, "");
	write_symbols(files->sink, table.symbols.items, table.symbols.count);
	symbol_table_free(&table);
}

static bool is_in_place(const struct kept_file *file)
{
	__autoclose int fd = file_open_regular(file->path);
	struct build_id id = fd >= 0 ? build_id_or_digest_of_fd(fd) : (struct build_id){};

	return build_id_equal(&id, &file->id);
}

static void release(struct kept_file *file)
{
	free(file->path);
	file_unmap(&file->data);
}

static void examine(struct code_files *files, const struct record_mmap2 *mapping, int fd)
{
	struct kept_file file = { .id = build_id_or_digest_of_fd(fd) };

	if (!file.id.size || file_map_fd(&file.data, fd))
		return;
	file.path = xstrdup(mapping->filename);
	if (!mapped_file_build_id(mapping).size) {
		struct note_file_id note = { note_header(NOTE_FILE_ID), mapping->major,
					     mapping->minor, mapping->inode, file.id };

		record_send_parts(files->sink, &note, sizeof(note), NULL, NULL);
	}
	if (!files->embeds_all && is_in_place(&file)) {
		vec_push(&files->kept, file);
		return;
	}
	if (embed(files, &file) && files->embeds_all)
		embed_symbols(files, fd, file.path);
	release(&file);
}

/* Anything else is a JIT compiler's arena or dump, which can be terabytes of holes. */
static bool is_elf(int fd)
{
	char magic[SELFMAG];

	return pread(fd, magic, SELFMAG, 0) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
}

void code_files_see(struct code_files *files, const struct record_mmap2 *mapping)
{
	struct build_id id = mapped_file_build_id(mapping);
	u64 identity = mapped_file_identity(mapping);
	__autoclose int fd = -1;
	struct stat status;

	if (!files->has_compat_vdso && mapping->address <= UINT32_MAX &&
	    !strcmp(mapping->filename, VDSO_PATH))
		see_compat_vdso(files, mapping);
	if (first_time(&files->listed, identity))
		write_build_id(files->sink, mapping->filename, &id, PERF_RECORD_MISC_USER);
	if (map_get(&files->examined, identity))
		return;

	fd = mapped_file_open(mapping, mapping->filename);
	if (fd < 0 || !is_elf(fd) || fstat(fd, &status))
		return;
	/* An inode can be rewritten between one exec and the next. */
	if (!id.size)
		identity += status.st_ctim.tv_sec * 1000000000ULL + status.st_ctim.tv_nsec;
	if (first_time(&files->examined, identity))
		examine(files, mapping, fd);
}

void code_files_end(struct code_files *files)
{
	vec_for_each(file, &files->kept)
		if (!is_in_place(file))
			embed(files, file);
}

void code_files_free(struct code_files *files)
{
	vec_for_each(file, &files->kept)
		release(file);
	vec_free(&files->kept);
	map_free(&files->listed);
	map_free(&files->examined);
	map_free(&files->embedded);
}
