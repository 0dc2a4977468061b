/* SPDX-License-Identifier: GPL-2.0 */
/* The records that describe the machine. They come first, so that any part of a file decodes. */
#ifndef AUXTAP_CAPTURE_PREAMBLE_H
#define AUXTAP_CAPTURE_PREAMBLE_H

#include "capture/options.h"
#include "capture/plan.h"

/* Reads how the trace's clock relates to perf's. Its cap_user_time_zero is 0 if it does not. */
struct perf_record_time_conv preamble_read_time(void);

void preamble_send(struct sink *sink, const struct plan *plan, const struct trace_setup *setup,
		   char *const *command_line);

#endif
