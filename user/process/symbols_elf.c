// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <gelf.h>

#include "base/cursor.h"
#include "process/debug_file.h"
#include "process/symbols.h"

#define EH_FRAME_HDR_VERSION 1

static enum symbol_rank rank_of(const GElf_Sym *sym)
{
	switch (GELF_ST_BIND(sym->st_info)) {
	case STB_WEAK:
		return SYMBOL_WEAK;
	case STB_LOCAL:
		return SYMBOL_LOCAL;
	default:
		return SYMBOL_GLOBAL;
	}
}

static void add_symbol(struct symbol_table *table, Dwfl_Module *module, int index)
{
	GElf_Word section_index;
	GElf_Shdr section;
	GElf_Ehdr header;
	GElf_Addr address;
	GElf_Sym sym;
	Elf *elf;
	const char *name =
		dwfl_module_getsym_info(module, index, &sym, &address, &section_index, &elf, NULL);
	int type;

	/* Names with '$' are Arm's marks for code and data. */
	if (!name || !*name || *name == '$' || section_index == SHN_UNDEF)
		return;
	type = GELF_ST_TYPE(sym.st_info);
	if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
		return;
	if (!gelf_getshdr(elf_getscn(elf, section_index), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return;
	/* The lowest bit of an address marks Thumb code. */
	if (gelf_getehdr(elf, &header) && header.e_machine == EM_ARM)
		address &= ~1ULL;
	symbol_table_add(table, (struct symbol){
					.start = address,
					.end = sym.st_size ? address + sym.st_size :
							     section.sh_addr + section.sh_size,
					.name = name,
					.rank = rank_of(&sym),
					.open_ended = !sym.st_size,
				});
}

/* The file's bytes from @address to the end of the segment of type @type that holds it. */
static struct cursor segment_bytes(Elf *elf, u32 type, u64 *address)
{
	size_t size = 0;
	const char *file = elf_rawfile(elf, &size);
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		struct cursor bytes;

		if (segment.p_type != type ||
		    (*address && *address - segment.p_vaddr >= segment.p_filesz))
			continue;
		*address = *address ?: segment.p_vaddr;
		bytes = cursor_at(cursor_over(file, size), segment.p_offset, segment.p_filesz);
		cursor_take(&bytes, *address - segment.p_vaddr);
		return bytes;
	}
	return (struct cursor){};
}

/*
 * A stripped binary still has an unwind entry for each function. Linkers index those in
 * .eh_frame_hdr, always in the one encoding that the run-time unwinder can search.
 */
static void add_unwind_entries(struct symbol_table *table, Elf *elf)
{
	static const u8 usual_header[] = { EH_FRAME_HDR_VERSION, DW_EH_PE_pcrel | DW_EH_PE_sdata4,
					   DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	u64 base = 0, frames_address;
	struct cursor index = segment_bytes(elf, PT_GNU_EH_FRAME, &base), frames;
	const u8 *header = cursor_take(&index, sizeof(usual_header));

	if (!header || memcmp(header, usual_header, sizeof(usual_header)) != 0)
		return;
	frames_address = base + sizeof(usual_header) + (s32)cursor_u32(&index);
	frames = segment_bytes(elf, PT_LOAD, &frames_address);

	for (u32 left = cursor_u32(&index); left && index.left; left--) {
		u64 start = base + (s32)cursor_u32(&index);
		u64 entry = base + (s32)cursor_u32(&index);
		/* An entry has a length and a link, then its start, relative to there, and size. */
		u64 field = entry + 2 * sizeof(u32);
		struct cursor range = cursor_at(frames, field - frames_address, 2 * sizeof(u32));

		if (field + (s32)cursor_u32(&range) == start)
			symbol_table_add(table, (struct symbol){ .start = start,
								 .end = start + cursor_u32(&range),
								 .open_ended = true });
	}
}

void symbol_table_read_elf(struct symbol_table *table, int fd, const char *path, const char *symfs)
{
	struct debug_file file;
	GElf_Addr bias;

	if (debug_file_open(&file, fd, path, symfs)) {
		Elf *elf = dwfl_module_getelf(file.module, &bias);
		int count = dwfl_module_getsymtab(file.module);

		for (int i = 1; i < count; i++)
			add_symbol(table, file.module, i);
		add_unwind_entries(table, elf);
		symbol_table_finish(table);
		symbol_table_read_plt(table, elf);
	}
	debug_file_close(&file);
}
