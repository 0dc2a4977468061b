// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "process/source_text.h"

/* Generated code can have lines of megabytes. */
#define LONGEST_LINE 200

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct source_file {
	struct file_data data;
	VEC(struct cursor) lines;
};

/* As compilers count them: each ends with LF, CRLF or CR. */
static void split_lines(struct source_file *file)
{
	struct cursor rest = file_cursor(&file->data);
	size_t mark = strlen(BYTE_ORDER_MARK);

	if (rest.left >= mark && !memcmp(rest.data, BYTE_ORDER_MARK, mark))
		cursor_take(&rest, mark);
	while (rest.left) {
		size_t length = 0;

		while (length < rest.left && rest.data[length] != '\n' && rest.data[length] != '\r')
			length++;
		vec_push(&file->lines, cursor_split(&rest, length));
		cursor_take(&rest,
			    rest.left > 1 && !memcmp(rest.data, "\r\n", 2) ? 2 : !!rest.left);
	}
}

static struct source_file *read_file(const char *symfs, const char *path)
{
	struct source_file *file = xcalloc(1, sizeof(*file));
	__autofree char *under_symfs = xasprintf("%s%s", symfs ?: "", path);
	__autoclose int fd = file_open_regular(access(under_symfs, F_OK) ? path : under_symfs);

	if (fd >= 0 && !file_map_fd(&file->data, fd))
		split_lines(file);
	return file;
}

char *source_text(struct source_texts *texts, struct source_line line)
{
	struct map_slot *slot =
		map_slot(&texts->files, (uintptr_t)intern(&texts->paths, line.path));
	const struct source_file *file = slot->pointer =
		slot->pointer ?: read_file(texts->symfs, line.path);
	struct cursor bytes;
	char *text;

	if (!line.line || line.line > file->lines.count)
		return NULL;
	bytes = file->lines.items[line.line - 1];
	while (bytes.left && isspace(*bytes.data))
		cursor_take(&bytes, 1);
	text = xmemdup(bytes.data, min(bytes.left, LONGEST_LINE),
		       min(bytes.left, LONGEST_LINE) + 1);
	for (char *tab = text; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return text;
}

void source_texts_free(struct source_texts *texts)
{
	map_for_each(slot, &texts->files) {
		struct source_file *file = slot->pointer;

		file_unmap(&file->data);
		vec_free(&file->lines);
		free(file);
	}
	map_free(&texts->files);
	intern_free(&texts->paths);
}
