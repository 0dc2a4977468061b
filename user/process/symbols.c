// SPDX-License-Identifier: GPL-2.0
#include "process/symbols.h"

#include <libiberty/demangle.h>

#define NAME_BLOCK_SIZE 65536

struct name_block {
	struct name_block *previous;
	size_t left;
	char text[];
};

/* A large program has 100,000 names, and allocating each would show in a short report. */
static const char *keep_name(struct symbol_table *table, const char *name)
{
	struct name_block *block = table->names;
	size_t size = strlen(name) + 1;

	if (!block || block->left < size) {
		size_t room = max(size, block ? NAME_BLOCK_SIZE : 0);

		block = xmalloc(sizeof(*block) + room);
		*block = (struct name_block){ .previous = table->names, .left = room };
		table->names = block;
	}
	block->left -= size;
	return memcpy(block->text + block->left, name, size);
}

void symbol_table_add(struct symbol_table *table, struct symbol symbol)
{
	if (symbol.end <= symbol.start)
		return;
	if (symbol.name)
		symbol.name = keep_name(table, symbol.name);
	vec_push(&table->symbols, symbol);
}

void symbol_table_shift(struct symbol_table *table, u64 distance)
{
	vec_for_each(symbol, &table->symbols) {
		symbol->start += distance;
		symbol->end += distance;
	}
}

/* By address, and among aliases first the one that perf would show. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->start != b->start)
		return cmp_int(a->start, b->start);
	if (!a->name || !b->name)
		return cmp_int(!a->name, !b->name);
	return cmp_int(a->open_ended, b->open_ended)			   ?:
		       cmp_int(b->rank, a->rank)			   ?:
		       cmp_int(strspn(a->name, "_"), strspn(b->name, "_")) ?:
		       cmp_int(strlen(b->name), strlen(a->name))	   ?:
									     strcmp(a->name, b->name);
}

void symbol_table_finish(struct symbol_table *table)
{
	struct symbol *kept = NULL;

	vec_sort(&table->symbols, compare_symbols);
	vec_for_each(symbol, &table->symbols) {
		if (kept && symbol->start < kept->end) {
			/* An alias, or a label inside a function. */
			if (symbol->start == kept->start || !kept->open_ended)
				continue;
			kept->end = symbol->start;
		}
		kept = kept ? kept + 1 : table->symbols.items;
		*kept = *symbol;
	}
	table->symbols.count = kept ? kept - table->symbols.items + 1 : 0;
}

void symbol_table_free(struct symbol_table *table)
{
	while (table->names) {
		struct name_block *block = table->names;

		table->names = block->previous;
		free(block);
	}
	vec_free(&table->symbols);
}

const struct symbol *symbol_table_find(const struct symbol_table *table, u64 address, u64 *end)
{
	size_t next = vec_upper_bound(&table->symbols, start, address);
	const struct symbol *symbols = table->symbols.items;

	if (next && address < symbols[next - 1].end) {
		*end = symbols[next - 1].end;
		return &symbols[next - 1];
	}
	*end = next < table->symbols.count ? symbols[next].start : UINT64_MAX;
	return NULL;
}

bool symbol_table_has_start(const struct symbol_table *table, u64 address)
{
	u64 end;
	const struct symbol *symbol = symbol_table_find(table, address, &end);

	return symbol && symbol->start == address;
}

bool symbol_is_entry(const struct symbol *symbol)
{
	return !symbol->name || !strstr(symbol->name, ".cold");
}

char *symbol_demangle(const char *name, bool verbose)
{
	/* The demangler refuses "@plt" and symbol versions, and omits ".cold" unless verbose. */
	size_t length = strcspn(name, "@");
	__autofree char *mangled = xstrndup(name, length);
	__autofree char *plain =
		cplus_demangle(mangled, DMGL_AUTO | (verbose ? DMGL_PARAMS | DMGL_ANSI : 0));
	const char *cold = verbose ? NULL : strstr(mangled, ".cold");

	return plain ? concat(plain, cold ?: "", name + length, NULL) : xstrdup(name);
}
