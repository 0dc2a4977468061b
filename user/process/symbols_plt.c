// SPDX-License-Identifier: GPL-2.0
/*
 * PLT stubs have no symbols. Each jumps through a GOT slot, and the relocation for that slot names
 * the function. Following that link works for every linker's layout, unlike counting entries.
 */
#include <gelf.h>

#include "base/cursor.h"
#include "base/map.h"
#include "process/symbols.h"

#define STUB_SIZE	16
#define SHORT_STUB_SIZE 8

#define A64_BTI_C  0xd503245f
#define A64_BR_X17 0xd61f0220

struct plt {
	Elf *elf;
	GElf_Ehdr header;
	u64 got;	  /* where 32-bit PIC code points %ebx */
	struct map stubs; /* GOT slot -> index into @found, plus one */
	VEC(struct symbol) found;
};

static const char *section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	size_t names;

	if (!gelf_getshdr(section, header) || elf_getshdrstrndx(elf, &names))
		return NULL;
	return elf_strptr(elf, names, header->sh_name);
}

/* The slot of the "jmp *slot" in the stub at @address, or 0. */
static u64 x86_slot(const struct plt *plt, const u8 *stub, size_t size, u64 address)
{
	/* At most an endbr and a bnd prefix come first. */
	for (size_t at = 0; at <= 5 && at + 6 <= size; at++) {
		s32 displacement = (s32)load_le(stub + at + 2, sizeof(s32));

		if (stub[at] != 0xff)
			continue;
		if (stub[at + 1] == 0xa3)
			return plt->got + displacement;
		if (stub[at + 1] == 0x25)
			return plt->header.e_machine == EM_386 ? (u32)displacement :
								 address + at + 6 + displacement;
	}
	return 0;
}

static void add_stub(struct plt *plt, u64 start, u64 end, u64 slot)
{
	vec_push(&plt->found, (struct symbol){ .start = start, .end = end });
	map_slot(&plt->stubs, slot)->value = plt->found.count;
}

static void find_x86_stubs(struct plt *plt, struct cursor code, const GElf_Shdr *header)
{
	size_t size = header->sh_entsize == SHORT_STUB_SIZE ? SHORT_STUB_SIZE : STUB_SIZE;

	for (u64 address = header->sh_addr; code.left >= size; address += size) {
		u64 slot = x86_slot(plt, cursor_take(&code, size), size, address);

		if (slot)
			add_stub(plt, address, address + size, slot);
	}
}

/* "adrp x16, page; ldr x17, [x16, offset]; ...; br x17", perhaps after a "bti c". */
static void find_a64_stubs(struct plt *plt, struct cursor code, u64 address)
{
	u64 start = 0, slot = 0;

	for (u32 previous = 0; code.left >= sizeof(u32); address += sizeof(u32)) {
		u32 insn = cursor_u32(&code);

		if ((insn & 0x9f00001f) == 0x90000010) {
			start = previous == A64_BTI_C ? address - sizeof(u32) : address;
			slot = (address & ~0xfffULL) +
			       (sign_extend((insn >> 3 & 0x1ffffc) | (insn >> 29 & 3), 21) << 12);
		} else if ((insn & 0xffc003ff) == 0xf9400211) {
			slot += (insn >> 10 & 0xfff) * sizeof(u64);
		} else if (insn == A64_BR_X17 && start) {
			add_stub(plt, start, address + sizeof(u32), slot);
		}
		previous = insn;
	}
}

static void find_stubs(struct plt *plt, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *data = elf_getdata(section, NULL);
	struct cursor code =
		data && data->d_buf ? cursor_over(data->d_buf, data->d_size) : (struct cursor){};

	if (plt->header.e_machine == EM_AARCH64)
		find_a64_stubs(plt, code, header->sh_addr);
	else if (plt->header.e_machine == EM_X86_64 || plt->header.e_machine == EM_386)
		find_x86_stubs(plt, code, header);
}

static bool read_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
	GElf_Rel rel;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &rel))
		return false;
	*relocation = (GElf_Rela){ .r_offset = rel.r_offset, .r_info = rel.r_info };
	return true;
}

static const char *relocation_name(const struct plt *plt, const struct symbol_table *table,
				   Elf_Scn *symbols, const GElf_Rela *relocation)
{
	const struct symbol *resolver;
	GElf_Shdr header;
	GElf_Sym sym;
	u64 end;

	/* An ifunc's relocation has no symbol, only the address of its resolver. */
	if (!GELF_R_SYM(relocation->r_info)) {
		resolver = symbol_table_find(table, relocation->r_addend, &end);
		return resolver ? resolver->name : NULL;
	}
	if (!gelf_getshdr(symbols, &header) ||
	    !gelf_getsym(elf_getdata(symbols, NULL), GELF_R_SYM(relocation->r_info), &sym))
		return NULL;
	return elf_strptr(plt->elf, header.sh_link, sym.st_name);
}

static void name_stubs(struct plt *plt, const struct symbol_table *table, Elf_Scn *section,
		       const GElf_Shdr *header)
{
	Elf_Scn *symbols = elf_getscn(plt->elf, header->sh_link);
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Rela relocation;

	for (int i = 0; data && read_relocation(data, i, &relocation); i++) {
		u64 stub = map_get(&plt->stubs, relocation.r_offset);

		if (stub)
			plt->found.items[stub - 1].name =
				relocation_name(plt, table, symbols, &relocation);
	}
}

#define for_each_section(section, elf)                           \
	for (Elf_Scn *section = elf_nextscn(elf, NULL); section; \
	     section = elf_nextscn(elf, section))

void symbol_table_read_plt(struct symbol_table *table, Elf *elf)
{
	struct plt plt = { .elf = elf };
	GElf_Shdr header;

	if (!gelf_getehdr(elf, &plt.header))
		return;

	/* .got.plt, where there is one, follows .got. */
	for_each_section(section, elf)
		if (!strncmp(section_name(elf, section, &header) ?: "", ".got", 4))
			plt.got = header.sh_addr;
	for_each_section(section, elf)
		if (!strncmp(section_name(elf, section, &header) ?: "", ".plt", 4))
			find_stubs(&plt, section, &header);
	for_each_section(section, elf)
		if (gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_RELA || header.sh_type == SHT_REL))
			name_stubs(&plt, table, section, &header);

	vec_for_each(stub, &plt.found) {
		__autofree char *name = stub->name ? concat(stub->name, "@plt", NULL) : NULL;

		symbol_table_add(table, (struct symbol){ stub->start, stub->end, name });
	}
	symbol_table_finish(table);
	vec_free(&plt.found);
	map_free(&plt.stubs);
}
