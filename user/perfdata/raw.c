// SPDX-License-Identifier: GPL-2.0
/* A bare PT stream, with a fixed set of images in place of side-band records. */
#include "perfdata/recording.h"

#define RAW_TID 0

/* Cuts @image down to the given part of its file, and moves that to where it was mapped. */
static void place_image(struct image *image, const struct raw_image *raw)
{
	struct cursor bytes = cursor_at(file_cursor(&image->file), raw->offset,
					min(raw->size, image->file.size - raw->offset));

	vec_for_each(segment, &image->segments) {
		if (segment->offset < raw->offset + bytes.left &&
		    segment->offset + segment->bytes.left > raw->offset) {
			symbol_table_shift(&image->symbols,
					   raw->address - raw->offset -
						   (segment->address - segment->offset));
			break;
		}
	}
	image->segments.count = 0;
	vec_push(&image->segments, (struct image_segment){ raw->address, raw->offset, bytes });
	image->fixed = true;
}

struct image *recording_load_raw_image(struct recording *recording, const struct raw_image *raw)
{
	struct image *image = image_set_add_fixed(&recording->history.images, raw->path);
	__autoclose int fd = file_open_regular(raw->path);
	int ret = fd < 0 ? fd : image_read_file(image, fd, raw->path);

	/* Any file will do, but only ELF has symbols. */
	if (fd >= 0 && ret == -ENOEXEC)
		ret = file_map_fd(&image->file, fd);
	if (ret)
		image->problem = xasprintf("cannot read the code in %s: %s; check the path",
					   raw->path, strerror(-ret));
	else if (raw->offset >= image->file.size)
		image->problem = xasprintf("%s has only %#zx bytes, so no code at offset %#" PRIx64
					   "; check the offset",
					   raw->path, image->file.size, raw->offset);
	else
		place_image(image, raw);
	return image;
}

void recording_map_raw_image(struct recording *recording, s32 tid, const struct raw_image *raw,
			     struct image *image)
{
	history_add(
		&recording->history,
		(struct change){
			.kind = CHANGE_MAP,
			.pid = tid,
			.tid = tid,
			.start = raw->address,
			.size = image->problem ? raw->size : image->segments.items[0].bytes.left,
			.offset = raw->offset,
			.image = image,
		});
}

static int add_image(struct recording *recording, const struct raw_image *raw, struct error *err)
{
	struct image *image = recording_load_raw_image(recording, raw);

	if (image->problem)
		return error_set(err, EINVAL, "--image: %s", image->problem);
	recording_map_raw_image(recording, RAW_TID, raw, image);
	return 0;
}

int recording_open_raw_pt(struct recording *recording, const char *path,
			  const struct raw_image *images, size_t image_count, struct error *err)
{
	struct history *history = &recording->history;
	int ret;

	*recording = (struct recording){ .format = &recording->pt.format };
	pt_format_init(&recording->pt);
	ret = file_map(&recording->file, path, err);
	history_add(history,
		    (struct change){
			    .kind = CHANGE_COMM, .pid = RAW_TID, .tid = RAW_TID, .name = "[raw]" });
	for (size_t i = 0; i < image_count && !ret; i++)
		ret = add_image(recording, &images[i], err);
	if (ret)
		return ret;
	history_finish(history);
	aux_queues_add_data(&recording->queues, (struct aux_owner){ .tid = RAW_TID }, 0, 0, 0,
			    file_cursor(&recording->file));
	aux_queues_finish(&recording->queues);
	return 0;
}
