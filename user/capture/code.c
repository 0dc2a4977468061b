// SPDX-License-Identifier: GPL-2.0
#include "capture/code.h"

static bool sees_kernel(const struct plan *plan, enum channel_role role)
{
	for (size_t i = 0; i < plan->config.channel_count; i++)
		if (plan->channels[i].role == role && !plan->channels[i].event.attr.exclude_kernel)
			return true;
	return false;
}

int code_begin(struct code *code, const struct code_setup *setup, struct error *err)
{
	*code = (struct code){
		.files = { setup->sink, setup->options->self_contained },
		.jit = { setup->sink, setup->plan->trace },
		.kernel = { setup->sink, setup->side_band_id, sees_kernel(setup->plan, ROLE_TRACE),
			    sees_kernel(setup->plan, ROLE_SAMPLES) },
	};
	code_files_begin(&code->files);
	return code_kernel_begin(&code->kernel, err);
}

void code_see(struct code *code, const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_MMAP2) {
		code_files_see(&code->files, (const struct record_mmap2 *)record);
		code_jit_see(&code->jit, (const struct record_mmap2 *)record);
	} else if (record->type == PERF_RECORD_FORK) {
		code_jit_see_fork(&code->jit, (const struct record_fork *)record);
	} else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		code_jit_forget(&code->jit, ((const struct record_comm *)record)->pid);
	}
}

void code_sweep(struct code *code)
{
	code_jit_sweep(&code->jit);
	code_kernel_sweep(&code->kernel);
}

void code_end(struct code *code)
{
	code_sweep(code);
	code_files_end(&code->files);
	code_kernel_end(&code->kernel);
}

void code_free(struct code *code)
{
	code_files_free(&code->files);
	code_jit_free(&code->jit);
	code_kernel_free(&code->kernel);
}
