/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUXTAP_CAPTURE_TARGET_H
#define AUXTAP_CAPTURE_TARGET_H

#include "capture/module.h"
#include "capture/options.h"

/* How many threads it has now. Only a guide to buffer sizes: the module makes its own list. */
size_t target_count_threads(const struct target *target);

int target_attach(const struct target *target, struct module *module, u32 session,
		  struct error *err);

#endif
