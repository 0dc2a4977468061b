// SPDX-License-Identifier: GPL-2.0
#include <gelf.h>

#include "process/source.h"

void image_set_list_id(struct image_set *set, const char *path, const struct build_id *id)
{
	struct map_slot *slot = map_slot(&set->listed_ids, (uintptr_t)intern(&set->paths, path));

	free(slot->pointer);
	slot->pointer = xmemdup(id, sizeof(*id), sizeof(*id));
}

struct embedded_file *image_set_embed(struct image_set *set, const struct build_id *id, u64 size)
{
	struct map_slot *slot = map_slot(&set->embedded, load_le(id->bytes, sizeof(u64)));

	if (!slot->pointer)
		slot->pointer = xmemdup(&(struct embedded_file){ *id, size },
					sizeof(struct embedded_file), sizeof(struct embedded_file));
	return slot->pointer;
}

static const char *name_of(struct image_set *set, const char *path)
{
	const char *base = lbasename(path), *deleted = strstr(base, " (deleted)");
	__autofree char *name = xstrndup(base, deleted ? (size_t)(deleted - base) : strlen(base));

	return intern(&set->paths, strcmp(path, "//anon") ? name : "[anon]");
}

static struct image *add_image(struct image_set *set, const char *path)
{
	struct image *image = xcalloc(1, sizeof(*image));

	image->set = set;
	image->path = intern(&set->paths, path);
	image->name = name_of(set, path);
	pthread_mutex_init(&image->lock, NULL);
	vec_push(&set->images, image);
	return image;
}

struct image *image_set_get(struct image_set *set, const char *path, const struct build_id *id)
{
	static const struct build_id unknown;
	u64 key = (uintptr_t)intern(&set->paths, path);
	struct map_slot *slot = map_slot(&set->by_path, key);
	struct image *image;

	if (!id || !id->size)
		id = map_get_pointer(&set->listed_ids, key) ?: &unknown;
	for (image = slot->pointer; image; image = image->same_path)
		if (build_id_equal(&image->build_id, id))
			return image;

	image = add_image(set, path);
	image->build_id = *id;
	image->same_path = slot->pointer;
	slot->pointer = image;
	return image;
}

struct image *image_set_add_fixed(struct image_set *set, const char *path)
{
	struct image *image = add_image(set, path);

	image->loaded = true;
	image->fixed = true;
	return image;
}

static void free_image(struct image *image)
{
	pthread_mutex_destroy(&image->lock);
	image_free_source(image);
	free(image->found_at);
	free(image->problem);
	file_unmap(&image->file);
	vec_free(&image->segments);
	vec_free(&image->bytes);
	if (!image->borrows_symbols)
		symbol_table_free(&image->symbols);
	free(image);
}

void image_set_free(struct image_set *set)
{
	vec_for_each(image, &set->images)
		free_image(*image);
	map_for_each(slot, &set->listed_ids)
		free(slot->pointer);
	map_for_each(slot, &set->embedded) {
		struct embedded_file *file = slot->pointer;

		vec_free(&file->bytes);
		symbol_table_free(&file->symbols);
		free(file);
	}
	vec_free(&set->images);
	intern_free(&set->paths);
	map_free(&set->by_path);
	map_free(&set->listed_ids);
	map_free(&set->embedded);
}

static int read_segments(struct image *image, Elf *elf)
{
	GElf_Ehdr header;
	GElf_Phdr segment;

	if (!gelf_getehdr(elf, &header))
		return -ENOEXEC;
	image->entry = header.e_entry;
	image->machine = header.e_machine;
	image->fixed = header.e_type != ET_DYN;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		struct cursor bytes =
			cursor_at(file_cursor(&image->file), segment.p_offset, segment.p_filesz);

		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) && bytes.left)
			vec_push(
				&image->segments,
				(struct image_segment){ segment.p_vaddr, segment.p_offset, bytes });
	}
	return image->segments.count ? 0 : -ENOEXEC;
}

int image_read_file(struct image *image, int fd, const char *path)
{
	int ret = file_map_fd(&image->file, fd);
	Elf *elf;

	if (ret)
		return ret;
	elf_version(EV_CURRENT);
	elf = elf_memory((char *)image->file.bytes, image->file.size);
	ret = read_segments(image, elf);
	elf_end(elf);
	if (ret) {
		file_unmap(&image->file);
		return ret;
	}
	image->found_at = xstrdup(path);
	symbol_table_read_elf(&image->symbols, fd, path, image->set->symfs);
	return 0;
}

bool image_address(const struct image *image, u64 offset, u64 *address)
{
	vec_for_each(segment, &image->segments) {
		if (offset - segment->offset < segment->bytes.left) {
			*address = segment->address + (offset - segment->offset);
			return true;
		}
	}
	return false;
}

struct cursor image_code(const struct image *image, u64 address)
{
	size_t next = vec_upper_bound(&image->segments, address, address);
	struct cursor code = {};

	if (next) {
		code = image->segments.items[next - 1].bytes;
		cursor_take(&code, address - image->segments.items[next - 1].address);
	}
	return code;
}
