/* SPDX-License-Identifier: GPL-2.0 */
/* Shares a session's memory limit between rings whose number is not known in advance. */
#ifndef AUXTAP_BUDGET_H
#define AUXTAP_BUDGET_H

#include <linux/log2.h>
#include <linux/minmax.h>

/* A ring takes at most this fraction of what is left, so that later threads still find room. */
#define AUXTAP_BUDGET_SHARE 32

struct auxtap_budget {
	u64 limit; /* pages */
	u64 used;  /* pages */
};

struct auxtap_ring_sizes {
	u32 data_pages;
	u32 aux_pages; /* 0 for no AUX ring */
	u32 min_aux_pages;
};

/* The data ring is preceded by its control page. */
static inline u64 auxtap_ring_pages(u32 data_pages, u32 aux_pages)
{
	return 1 + (u64)data_pages + aux_pages;
}

/* Returns the size of the next stream's AUX ring in pages, or -EDQUOT if the stream cannot fit. */
static inline int auxtap_budget_fit(const struct auxtap_budget *budget,
				    const struct auxtap_ring_sizes *sizes)
{
	u64 left = budget->limit - budget->used;
	u32 aux_pages =
		clamp_t(u64, left / AUXTAP_BUDGET_SHARE, sizes->min_aux_pages, sizes->aux_pages);

	if (aux_pages)
		aux_pages = rounddown_pow_of_two(aux_pages);
	return auxtap_ring_pages(sizes->data_pages, aux_pages) <= left ? aux_pages : -EDQUOT;
}

#endif
