// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <ini.h>
#include <stdarg.h>
#include <strings.h>

#include "base/file.h"
#include "perfdata/ini_file.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct parser {
	struct ini_file *file;
	struct cursor rest;
	int line;
};

void ini_fail(const struct ini_section *section, int line, const char *format, ...)
{
	struct ini_reader *reader = section->reader;
	__autofree char *cause = NULL;
	va_list args;

	if (reader->status)
		return;
	va_start(args, format);
	cause = xvasprintf(format, args);
	va_end(args);
	reader->status = line ? error_set(reader->err, EINVAL, "%s, line %d: %s", section->path,
					  line, cause) :
				error_set(reader->err, EINVAL, "%s: %s", section->path, cause);
}

static void fail_line(const struct parser *parser, const char *cause)
{
	ini_fail(&(struct ini_section){ parser->file->reader, parser->file->path }, parser->line,
		 "%s", cause);
}

/* The @size bytes at @text, without the spaces and the quotes around them. */
static const char *keep(struct ini_reader *reader, const char *text, size_t size)
{
	__autofree char *copy = NULL;

	for (; size && strchr(" \t\"'", *text); size--)
		text++;
	while (size && strchr(" \t\"'", text[size - 1]))
		size--;
	copy = xstrndup(text, size);
	return intern(&reader->strings, copy);
}

/* A line ends in LF, CR LF or CR. */
static struct cursor take_line(struct cursor *rest)
{
	struct cursor line = cursor_over(rest->data, 0);

	while (line.left < rest->left && line.data[line.left] != '\n' &&
	       line.data[line.left] != '\r')
		line.left++;
	cursor_take(rest, line.left);
	if (rest->left && *rest->data == '\r')
		cursor_take(rest, 1);
	if (rest->left && *rest->data == '\n')
		cursor_take(rest, 1);
	return line;
}

/*
 * Puts @line into inih's dialect, in which a colon ends a name, indentation continues a value, and
 * only some comments can follow a value. Returns false if it does not fit into @size bytes.
 */
static bool translate(struct cursor line, char *out, size_t size)
{
	bool in_name = true, in_detail = false, in_quotes = false;
	size_t length = 0;

	for (size_t i = 0; i < line.left && length < size - 1; i++) {
		char c = (char)line.data[i];

		in_quotes ^= c == '"';
		in_name &= c != '=';
		in_detail = in_name && (c == '(' || (in_detail && c != ')'));
		if (!in_quotes && (c == ';' || c == '#'))
			break;
		if (length || !isblank((u8)c))
			out[length++] = in_detail && c == ':' ? ' ' : c;
	}
	out[length] = '\0';
	return length < size - 1;
}

static void add_section(struct parser *parser, const char *name, size_t size)
{
	struct ini_file *file = parser->file;

	vec_push(&file->sections,
		 (struct ini_section){ file->reader, file->path, keep(file->reader, name, size),
				       parser->line });
}

static char *next_line(char *out, int size, void *data)
{
	struct parser *parser = data;

	if (!parser->rest.left)
		return NULL;
	parser->line++;
	if (!translate(take_line(&parser->rest), out, size) &&
	    strncasecmp(out, "description", strlen("description")) != 0)
		fail_line(parser, "it is too long; use shorter names or paths");
	/* inih does not say where one section ends if the next has the same name. */
	if (*out == '[')
		add_section(parser, out + 1, strcspn(out + 1, "]"));
	return out;
}

static int add_setting(void *data, const char *section, const char *name, const char *value)
{
	struct parser *parser = data;
	struct ini_reader *reader = parser->file->reader;
	size_t length = strcspn(name, "(");
	const char *detail = name + length + !!name[length];

	if (!parser->file->sections.count)
		add_section(parser, "", 0);
	vec_push(&vec_last(&parser->file->sections)->settings,
		 (struct ini_setting){ keep(reader, name, length),
				       keep(reader, detail, strcspn(detail, ")")),
				       keep(reader, value, strlen(value)), parser->line });
	return true;
}

static void parse(struct parser *parser)
{
	const size_t mark_size = strlen(BYTE_ORDER_MARK);
	struct cursor *text = &parser->rest;

	if (text->left && memchr(text->data, 0, text->left)) {
		fail_line(parser,
			  "it has NUL bytes, as UTF-16 or binary data has; save it as UTF-8 text");
		return;
	}
	if (text->left >= mark_size && !memcmp(text->data, BYTE_ORDER_MARK, mark_size))
		cursor_take(text, mark_size);
	parser->line = ini_parse_stream(next_line, parser, add_setting, parser);
	if (parser->line)
		fail_line(parser,
			  "expected [section] or name=value; mend that line, or put ';' before it");
}

struct ini_file ini_file_read(struct ini_reader *reader, const char *path, int fd)
{
	struct ini_file file = { reader, path };
	struct parser parser = { &file };
	struct file_data data;
	int ret = file_map_fd(&data, fd);

	close(fd);
	parser.rest = file_cursor(&data);
	if (ret)
		ini_fail(&(struct ini_section){ reader, path }, 0, "%s; copy it again",
			 strerror(-ret));
	parse(&parser);
	file_unmap(&data);
	return file;
}

void ini_file_free(struct ini_file *file)
{
	vec_for_each(section, &file->sections)
		vec_free(&section->settings);
	vec_free(&file->sections);
}

struct ini_section ini_section(const struct ini_file *file, const char *name)
{
	const struct ini_section *first = NULL;

	vec_for_each(section, &file->sections) {
		if (strcasecmp(section->name, name) != 0)
			continue;
		if (first)
			ini_fail(section, section->line,
				 "[%s] is on line %d too; merge the two, or rename one", name,
				 first->line);
		first = first ?: section;
	}
	return first ? *first : (struct ini_section){ file->reader, file->path, name };
}

struct ini_setting ini_find(const struct ini_section *section, const char *name)
{
	struct ini_setting found = { name, "", "" };

	vec_for_each(setting, &section->settings) {
		if (strcasecmp(setting->name, name) != 0)
			continue;
		if (found.line && found.value != setting->value)
			ini_fail(section, setting->line,
				 "%s has another value on line %d; remove the wrong one", name,
				 found.line);
		found = *setting;
	}
	return found;
}

struct ini_setting ini_need(const struct ini_section *section, const char *name,
			    const char *example)
{
	struct ini_setting setting = ini_find(section, name);

	if (!section->line)
		ini_fail(section, 0, "there is no [%s] section; add one, with a line such as %s=%s",
			 section->name, name, example);
	else if (!*setting.value)
		ini_fail(section, setting.line ?: section->line,
			 "[%s] gives no %s; add a line such as %s=%s", section->name, name, name,
			 example);
	return setting;
}

u64 ini_number(const struct ini_section *section, struct ini_setting setting)
{
	const char *text = setting.value;
	bool is_hex = !strncasecmp(text, "0x", 2);
	char *end;
	u64 number;

	errno = 0;
	number = strtoull(text, &end, is_hex ? 16 : 10);
	/* Zeroes in front could mean octal, or hexadecimal that has lost its prefix. */
	if (*end || errno || *text == '-' || (!is_hex && *text == '0' && number))
		ini_fail(
			section, setting.line,
			"%s is '%s', which is no 64-bit number; write it in decimal without leading zeroes, or in hexadecimal with 0x",
			setting.name, text);
	return number;
}

ini_list ini_items(const struct ini_section *section, struct ini_setting setting)
{
	ini_list items = {};

	for (const char *text = setting.value; *text; text += *text == ',') {
		size_t size = strcspn(text, ",");
		const char *item = keep(section->reader, text, size);

		if (*item)
			vec_push(&items, item);
		text += size;
	}
	return items;
}
