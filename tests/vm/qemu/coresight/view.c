// SPDX-License-Identifier: GPL-2.0
/* Which instructions are traced: prohibited regions, and the ViewInst function. */
#include "qemu/osdep.h"
#include "etm.h"

#define TRCVICTLR_STARTED	 BIT(9)
#define TRCVICTLR_EXCLUDE_EL(el) BIT(20 + (el))
#define TRCACATR_EXCLUDE_EL(el)	 BIT(12 + (el))
/* TRCVIIECTLR and TRCVISSCTLR each select two sets of comparators. */
#define SECOND_SET 16

static bool is_allowed(const struct etm *etm, unsigned int el)
{
	bool in_host = el == 2 || (el == 0 && arm_hcr_el2_eff(etm->env) & HCR_TGE);

	return (in_host ? etm->trfcr_el2 : etm->trfcr_el1) & (el ? TRFCR_EXTRE : TRFCR_E0TRE);
}

bool etm_views_level(const struct etm *etm, unsigned int el)
{
	return is_allowed(etm, el) && !(etm->regs[TRCVICTLR] & TRCVICTLR_EXCLUDE_EL(el));
}

static uint64_t comparator_address(const struct etm *etm, unsigned int comparator)
{
	return etm->regs[TRCACVR0 + 2 * comparator];
}

static bool comparator_applies(const struct etm *etm, unsigned int comparator)
{
	return !(etm->regs[TRCACATR0 + 2 * comparator] & TRCACATR_EXCLUDE_EL(etm->flow.context.el));
}

/* A range includes its upper address. */
static bool ranges_admit(const struct etm *etm, uint64_t first, uint64_t last)
{
	uint64_t selected = etm->regs[TRCVIIECTLR];
	bool included = !extract64(selected, 0, ETM_COMPARATOR_PAIRS);

	for (unsigned int pair = 0; selected && pair < ETM_COMPARATOR_PAIRS; pair++) {
		uint64_t low = comparator_address(etm, 2 * pair);
		uint64_t high = comparator_address(etm, 2 * pair + 1);

		if (!comparator_applies(etm, 2 * pair))
			continue;
		if (selected & BIT(SECOND_SET + pair) && low <= first && last <= high)
			return false;
		included |= selected & BIT(pair) && low <= last && first <= high;
	}
	return included;
}

/* The address after the block's last instruction that one of @comparators names, or 0. */
static uint64_t last_match(const struct etm *etm, uint16_t comparators, uint64_t start,
			   uint64_t end)
{
	uint64_t last = 0;

	for (unsigned int i = 0; comparators && i < 2 * ETM_COMPARATOR_PAIRS; i++) {
		uint64_t address = comparator_address(etm, i);

		if (comparators & BIT(i) && comparator_applies(etm, i) && start <= address &&
		    address < end)
			last = MAX(last, address + 4);
	}
	return last;
}

/* Only whole blocks can be described, so one viewed instruction brings in its block. */
bool etm_view_block(struct etm *etm, uint64_t start, uint64_t end)
{
	uint64_t started = last_match(etm, etm->regs[TRCVISSCTLR], start, end);
	uint64_t stopped = last_match(etm, etm->regs[TRCVISSCTLR] >> SECOND_SET, start, end);
	bool running = started || etm->regs[TRCVICTLR] & TRCVICTLR_STARTED;

	if (started > stopped)
		etm->regs[TRCVICTLR] |= TRCVICTLR_STARTED;
	else if (stopped)
		etm->regs[TRCVICTLR] &= ~TRCVICTLR_STARTED;
	return running && ranges_admit(etm, start, end == start ? start : end - 4);
}
