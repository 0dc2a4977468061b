// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "base/text.h"

static bool is_printable(u32 code)
{
	if (code < 0xa0)
		return code >= ' ' && code < 0x7f;
	if ((code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069))
		return false;
	return code < 0xd800 || (code > 0xdfff && code <= 0x10ffff);
}

/* The length of the printable character at @text, or 0. mbrtowc() would depend on the locale. */
static size_t printable_length(const u8 *text)
{
	static const u32 shortest_form[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length;
	u32 code;

	if (*text < 0x80)
		return is_printable(*text);
	length = __builtin_clz(~((u32)*text << 24));
	if (length < 2 || length > 4)
		return 0;
	code = *text & (0x7f >> length);
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	return code >= shortest_form[length] && is_printable(code) ? length : 0;
}

char *text_printable(const char *name)
{
	char *copy = xmalloc(4 * strlen(name) + 1), *out = copy;
	const u8 *in = (const u8 *)name;

	while (*in) {
		size_t length = printable_length(in);

		if (!length)
			out += sprintf(out, "\\x%02x", *in++);
		while (length--)
			*out++ = (char)*in++;
	}
	*out = '\0';
	return copy;
}

struct text_number text_number(u64 value)
{
	struct text_number number = {};
	char plain[21], *out = number.digits;
	int length = sprintf(plain, "%" PRIu64, value);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = plain[i];
	}
	return number;
}

struct text_number text_seconds(u64 ns)
{
	struct text_number number;

	sprintf(number.digits, "%" PRIu64 ".%06" PRIu64, ns / 1000000000, ns / 1000 % 1000000);
	return number;
}
