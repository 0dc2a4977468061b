/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUXTAP_CLI_RECORD_SUMMARY_H
#define AUXTAP_CLI_RECORD_SUMMARY_H

#include "capture/capture.h"

/* What the user should know once a capture has started, and once it has ended. On stderr. */
void record_tell_start(const struct capture_summary *summary,
		       const struct capture_options *options);
void record_tell_losses(const struct capture_summary *summary,
			const struct capture_options *options);
void record_tell_result(const struct capture_summary *summary, const char *path, u64 file_size);

#endif
