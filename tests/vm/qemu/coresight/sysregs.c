// SPDX-License-Identifier: GPL-2.0
/* System registers: the filter controls of every trace unit, and the whole of an ETE. */
#include "qemu/osdep.h"
#include "etm.h"
#include "cpregs.h"

#define OP1_EL2	 4
#define OP1_EL12 5

/* QEMU has copied the ID registers into constants by the time that devices are made. */
void advertise_debug_feature(ARMCPU *cpu, uint64_t id_aa64dfr0_bits)
{
	uint32_t key = ENCODE_AA64_CP_REG(CP_REG_ARM64_SYSREG_CP, 0, 5, 3, 0, 0);
	ARMCPRegInfo *id = (ARMCPRegInfo *)get_arm_cp_reginfo(cpu->cp_regs, key);

	id->resetvalue |= id_aa64dfr0_bits;
}

/* Under VHE, EL2 reaches its own register through the name of EL1's. */
static uint64_t *filter_control(CPUARMState *env, const ARMCPRegInfo *info)
{
	bool redirected = !info->opc1 && arm_current_el(env) == 2 && env->cp15.hcr_el2 & HCR_E2H;

	return redirected || info->opc1 == OP1_EL2 ? &env->etm->trfcr_el2 : &env->etm->trfcr_el1;
}

static uint64_t read_filter_control(CPUARMState *env, const ARMCPRegInfo *info)
{
	return *filter_control(env, info);
}

static void write_filter_control(CPUARMState *env, const ARMCPRegInfo *info, uint64_t value)
{
	*filter_control(env, info) = value;
}

static void define_filter_control(ARMCPU *cpu, const char *name, uint8_t op1)
{
	ARMCPRegInfo info = {
		.name = name,
		.state = ARM_CP_STATE_AA64,
		.type = ARM_CP_NO_RAW,
		.access = op1 ? PL2_RW : PL1_RW,
		.opc0 = 3,
		.opc1 = op1,
		.crn = 1,
		.crm = 2,
		.opc2 = 1,
		.readfn = read_filter_control,
		.writefn = write_filter_control,
	};

	define_one_arm_cp_reg(cpu, &info);
}

static unsigned int ete_offset(const ARMCPRegInfo *info)
{
	return (info->crn << 7 | info->opc2 << 4 | info->crm) * 4;
}

static uint64_t read_ete(CPUARMState *env, const ARMCPRegInfo *info)
{
	return component_read(&env->etm->component, ete_offset(info));
}

static void write_ete(CPUARMState *env, const ARMCPRegInfo *info, uint64_t value)
{
	component_write(&env->etm->component, ete_offset(info), value);
}

static void define_ete(ARMCPU *cpu)
{
	ARMCPRegInfo info = {
		.name = "TRC",
		.state = ARM_CP_STATE_AA64,
		.type = ARM_CP_NO_RAW,
		.access = PL1_RW,
		.opc0 = 2,
		.opc1 = 1,
		.crm = CP_ANY,
		.opc2 = CP_ANY,
		.readfn = read_ete,
		.writefn = write_ete,
	};

	for (info.crn = 0; info.crn < 8; info.crn++)
		define_one_arm_cp_reg(cpu, &info);
	advertise_debug_feature(cpu, BIT_ULL(R_ID_AA64DFR0_TRACEVER_SHIFT));
}

void etm_define_sysregs(struct etm *etm)
{
	ARMCPU *cpu = env_archcpu(etm->env);

	define_filter_control(cpu, "TRFCR_EL1", 0);
	if (arm_feature(etm->env, ARM_FEATURE_EL2)) {
		define_filter_control(cpu, "TRFCR_EL2", OP1_EL2);
		define_filter_control(cpu, "TRFCR_EL12", OP1_EL12);
	}
	advertise_debug_feature(cpu, BIT_ULL(R_ID_AA64DFR0_TRACEFILT_SHIFT));
	if (etm->is_ete)
		define_ete(cpu);
}
