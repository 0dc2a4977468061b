// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "capture/processor.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

#define LEAF_VENDOR    0x00
#define LEAF_MODEL     0x01
#define LEAF_FEATURES  0x07
#define LEAF_TSC       0x15
#define ECX_HYPERVISOR BIT(31)
#define EBX_INTEL_PT   BIT(25)

struct leaf {
	u32 eax, ebx, ecx, edx;
};

static struct leaf read_leaf(u32 number)
{
	struct leaf leaf = {};

	__get_cpuid_count(number, 0, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
	return leaf;
}

struct processor processor_identify(void)
{
	struct leaf vendor = read_leaf(LEAF_VENDOR), signature = read_leaf(LEAF_MODEL);
	u32 name[4] = { vendor.ebx, vendor.edx, vendor.ecx };
	u32 family = signature.eax >> 8 & 0xf, model = signature.eax >> 4 & 0xf;
	struct processor processor = {
		.has_intel_pt = read_leaf(LEAF_FEATURES).ebx & EBX_INTEL_PT,
		.is_virtual = signature.ecx & ECX_HYPERVISOR,
		.tsc_ratio_numerator = read_leaf(LEAF_TSC).ebx,
		.tsc_ratio_denominator = read_leaf(LEAF_TSC).eax,
	};

	if (family == 0xf)
		family += signature.eax >> 20 & 0xff;
	if (family >= 6)
		model += (signature.eax >> 16 & 0xf) << 4;
	snprintf(processor.id, sizeof(processor.id), "%s,%u,%u,%u", (const char *)name, family,
		 model, signature.eax & 0xf);
	return processor;
}

u64 processor_read_tsc(void)
{
	return __builtin_ia32_rdtsc();
}
#else
struct processor processor_identify(void)
{
	return (struct processor){};
}

u64 processor_read_tsc(void)
{
	return 0;
}
#endif
