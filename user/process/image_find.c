// SPDX-License-Identifier: GPL-2.0
/* Finds the file behind an image. No file is used whose build ID differs from the recorded one. */
#include <elf.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "process/image.h"

static bool is_vdso(const struct image *image)
{
	return !strcmp(image->path, VDSO_PATH) || !strcmp(image->path, COMPAT_VDSO_PATH);
}

static bool has_right_id(const struct image *image, const struct build_id *found)
{
	return !image->build_id.size || build_id_equal(&image->build_id, found);
}

/* libdwfl reads only from descriptors. */
static int read_memory(struct image *image, const void *bytes, size_t size)
{
	__autoclose int fd = file_from_memory(cursor_over(bytes, size));

	return fd < 0 ? -ENOMEM : image_read_file(image, fd, image->path);
}

static const struct embedded_file *find_embedded(const struct image *image)
{
	const struct embedded_file *file =
		map_get_pointer(&image->set->embedded, load_le(image->build_id.bytes, sizeof(u64)));

	return file && file->bytes.count == file->size &&
			       build_id_equal(&file->build_id, &image->build_id) ?
		       file :
		       NULL;
}

static int try_embedded(struct image *image)
{
	const struct embedded_file *file = find_embedded(image);

	return file ? read_memory(image, file->bytes.items, file->size) : -ENOENT;
}

/* The recording's own list is the same on every machine, whatever debug files that has. */
static void prefer_embedded_symbols(struct image *image)
{
	const struct embedded_file *file = find_embedded(image);

	if (!file || !file->symbols.symbols.count)
		return;
	symbol_table_free(&image->symbols);
	image->symbols = file->symbols;
	image->borrows_symbols = true;
}

/* Returns -ESTALE, with the file's ID in @found, for another file than the recorded one. */
static int try_path(struct image *image, const char *path, struct build_id *found)
{
	__autoclose int fd = file_open_regular(path);

	if (fd < 0)
		return fd;
	if (image->build_id.size)
		*found = build_id_or_digest_of_fd(fd);
	return has_right_id(image, found) ? image_read_file(image, fd, path) : -ESTALE;
}

/* "perf record" keeps a copy of each binary, and of the vDSO, under ~/.debug. */
static int try_perf_cache(struct image *image)
{
	struct build_id_text id = build_id_text(&image->build_id);
	const char *home = getenv("HOME");
	__autofree char *path = NULL;
	struct build_id found;

	if (!image->build_id.size || !home)
		return -ENOENT;
	path = xasprintf("%s/.debug/.build-id/%.2s/%s/%s", home, id.hex, id.hex + 2,
			 is_vdso(image) ? "vdso" : "elf");
	return try_path(image, path, &found);
}

/* Its section headers come last. */
struct cursor image_own_vdso(void)
{
	const Elf64_Ehdr *vdso = (const void *)getauxval(AT_SYSINFO_EHDR);

	return cursor_over(vdso,
			   vdso ? vdso->e_shoff + (size_t)vdso->e_shnum * vdso->e_shentsize : 0);
}

static int try_own_vdso(struct image *image)
{
	struct cursor vdso = image_own_vdso();
	struct build_id id;

	if (!vdso.left || strcmp(image->path, VDSO_PATH) != 0)
		return -ENOENT;
	id = build_id_of_memory(vdso.data, vdso.left);
	if (image->build_id.size ? !has_right_id(image, &id) : !image->set->from_this_kernel)
		return -ESTALE;
	return read_memory(image, vdso.data, vdso.left);
}

static bool names_a_file(const char *path)
{
	return path[0] == '/' && path[1] != '/';
}

static char *explain(const struct image *image, const char *path, int error,
		     const struct build_id *found)
{
	struct build_id_text wanted = build_id_text(&image->build_id);

	if (is_vdso(image))
		return xasprintf(
			"the recording does not carry its vDSO (build ID %s); record with auxtap, or report where it was recorded",
			wanted.hex);
	if (!strcmp(image->path, "//anon"))
		return xstrdup(
			"code was made at run time; have the runtime write a jitdump or a perf map, and record with auxtap");
	if (!names_a_file(image->path))
		return xasprintf("the recording does not carry the code of %s; record with auxtap",
				 image->name);
	if (error == -ESTALE)
		return xasprintf(
			"%s has build ID %s, but the recording needs %s; put the right file under a --symfs directory",
			path, build_id_text(found).hex, wanted.hex);
	return xasprintf(
		"cannot read %s (build ID %s): %s; put the file there, or under a --symfs directory",
		path, wanted.hex, strerror(-error));
}

static void find_file(struct image *image)
{
	__autofree char *path =
		concat(image->set->symfs ?: "", is_vdso(image) ? "/" : "", image->path, NULL);
	struct build_id found = {};
	int ret = -ENOENT;

	/* The file in place goes first, because its debug file may be beside it. */
	if (names_a_file(image->path) || (is_vdso(image) && image->set->symfs))
		ret = try_path(image, path, &found);
	image->unchecked = !ret && !image->build_id.size;
	if (ret && try_embedded(image) && try_perf_cache(image) && try_own_vdso(image))
		image->problem = explain(image, path, ret, &found);
	else
		prefer_embedded_symbols(image);
}

void image_load(struct image *image)
{
	if (__atomic_load_n(&image->loaded, __ATOMIC_ACQUIRE))
		return;
	pthread_mutex_lock(&image->lock);
	if (!image->loaded)
		find_file(image);
	__atomic_store_n(&image->loaded, true, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&image->lock);
}
