/* SPDX-License-Identifier: GPL-2.0 */
/* The functions of one image, by address. */
#ifndef AUXTAP_PROCESS_SYMBOLS_H
#define AUXTAP_PROCESS_SYMBOLS_H

#include <libelf.h>

#include "base/vec.h"

struct symbol {
	u64 start;
	u64 end;
	const char *name; /* as linked; NULL for a function known only from its unwind entry */
	u8 rank;	  /* among aliases, the highest gives the name */
	bool open_ended;  /* it had no size, so @end is only a limit */
};

enum symbol_rank {
	SYMBOL_UNNAMED,
	SYMBOL_WEAK,
	SYMBOL_LOCAL,
	SYMBOL_GLOBAL,
};

struct name_block;

/* A zeroed table is empty. */
struct symbol_table {
	VEC(struct symbol) symbols; /* sorted and disjoint after symbol_table_finish() */
	struct name_block *names;
};

/* Copies the name. */
void symbol_table_add(struct symbol_table *table, struct symbol symbol);

/* Moves all symbols by @distance. */
void symbol_table_shift(struct symbol_table *table, u64 distance);

/* Sorts the symbols and resolves overlaps. More can be added, if this is called again. */
void symbol_table_finish(struct symbol_table *table);
void symbol_table_free(struct symbol_table *table);

/* The symbol at @address, or NULL. Either way the answer holds up to *@end. */
const struct symbol *symbol_table_find(const struct symbol_table *table, u64 address, u64 *end);

bool symbol_table_has_start(const struct symbol_table *table, u64 address);

/* Whether running the first instruction of @symbol means that a function was entered. */
bool symbol_is_entry(const struct symbol *symbol);

/* The demangled name, with a C++ function's parameters if @verbose. The caller frees it. */
char *symbol_demangle(const char *name, bool verbose);

/*
 * Adds what the ELF file open at @fd defines: its symbols or those of its separate debug file,
 * looked for beside @path and under @symfs, its PLT stubs, and functions that only its unwind
 * table shows.
 */
void symbol_table_read_elf(struct symbol_table *table, int fd, const char *path, const char *symfs);
void symbol_table_read_plt(struct symbol_table *table, Elf *elf);

#endif
