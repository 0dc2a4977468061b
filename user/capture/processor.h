/* SPDX-License-Identifier: GPL-2.0 */
/* What only an instruction can tell. On other architectures than x86 it is all zero. */
#ifndef AUXTAP_CAPTURE_PROCESSOR_H
#define AUXTAP_CAPTURE_PROCESSOR_H

#include "base/base.h"

struct processor {
	char id[64]; /* as perf has it: "VENDOR,FAMILY,MODEL,STEPPING" */
	bool has_intel_pt;
	bool is_virtual;
	u32 tsc_ratio_numerator; /* to the crystal clock */
	u32 tsc_ratio_denominator;
};

struct processor processor_identify(void);
u64 processor_read_tsc(void);

#endif
