/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The .ini files of an Arm snapshot. A reader keeps its first error, so a caller reads all that it
 * needs and checks once. All strings are the reader's, and equal ones have equal pointers.
 */
#ifndef AUXTAP_PERFDATA_INI_FILE_H
#define AUXTAP_PERFDATA_INI_FILE_H

#include "base/error.h"
#include "base/intern.h"
#include "base/vec.h"

struct ini_reader {
	struct error *err;
	int status; /* 0, or the negative errno that @err describes */
	struct intern_set strings;
};

/* "NAME(DETAIL) = VALUE". Colons in the detail become spaces. */
struct ini_setting {
	const char *name;
	const char *detail;
	const char *value;
	int line;
};

struct ini_section {
	struct ini_reader *reader;
	const char *path;
	const char *name;
	int line; /* 0 if the file has no such section */
	VEC(struct ini_setting) settings;
};

/* Several sections can have one name. Names of sections and settings are of any case. */
struct ini_file {
	struct ini_reader *reader;
	const char *path;
	VEC(struct ini_section) sections;
};

typedef VEC(const char *) ini_list;

/* Takes over @fd. */
struct ini_file ini_file_read(struct ini_reader *reader, const char *path, int fd);
void ini_file_free(struct ini_file *file);

/* Sets the reader's error, unless it has one, as "PATH, line N: " and then @format. */
__printf(3, 4) void ini_fail(const struct ini_section *section, int line, const char *format, ...);

/* The first of that name. One that is absent is empty, which is an error only once it is needed. */
struct ini_section ini_section(const struct ini_file *file, const char *name);

/* An absent setting has the value "" and line 0. */
struct ini_setting ini_find(const struct ini_section *section, const char *name);

/* The same, but it is an error if the value is empty. @example is shown as what to add. */
struct ini_setting ini_need(const struct ini_section *section, const char *name,
			    const char *example);

/* Decimal, or hexadecimal with 0x. An empty value is 0. */
u64 ini_number(const struct ini_section *section, struct ini_setting setting);

/* The items between the value's commas. The caller frees the vector. */
ini_list ini_items(const struct ini_section *section, struct ini_setting setting);

#endif
