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

static int add_image(struct history *history, const struct raw_image *raw, struct error *err)
{
	struct image *image = image_set_add_fixed(&history->images, raw->path);
	__autoclose int fd = file_open_regular(raw->path);
	int ret = fd < 0 ? fd : image_read_file(image, fd, raw->path);

	/* Any file will do, but only ELF has symbols. */
	if (fd >= 0 && ret == -ENOEXEC)
		ret = file_map_fd(&image->file, fd);
	if (ret)
		return error_set(err, -ret, "cannot read %s: %s; check the path in --image",
				 raw->path, strerror(-ret));
	if (raw->offset >= image->file.size)
		return error_set(err, EINVAL,
				 "%s has only %#zx bytes, so nothing at offset %#" PRIx64
				 "; check --image",
				 raw->path, image->file.size, raw->offset);
	place_image(image, raw);
	history_add(history, (struct change){
				     .kind = CHANGE_MAP,
				     .pid = RAW_TID,
				     .tid = RAW_TID,
				     .start = raw->address,
				     .size = image->segments.items[0].bytes.left,
				     .offset = raw->offset,
				     .image = image,
			     });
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
		ret = add_image(history, &images[i], err);
	if (ret)
		return ret;
	history_finish(history);
	aux_queues_add_data(&recording->queues, (struct aux_owner){ .tid = RAW_TID }, 0, 0, 0,
			    file_cursor(&recording->file));
	aux_queues_finish(&recording->queues);
	return 0;
}
