/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUXTAP_BASE_ERROR_H
#define AUXTAP_BASE_ERROR_H

#include "base/base.h"

/* Why a call failed, in the user's terms: "cause; next step". Only cli/ prints it. */
struct error {
	char message[1024];
};

__printf(2, 3) void error_format(struct error *err, const char *format, ...);

/* Fills @err and yields -@code. A macro, so that static analysis sees the result. */
#define error_set(err, code, ...)               \
	({                                      \
		int code_ = (code);             \
		error_format(err, __VA_ARGS__); \
		code_ > 0 ? -code_ : -EIO;      \
	})

/* Puts "CONTEXT: " before the message that @err holds. */
__printf(2, 3) void error_prefix(struct error *err, const char *format, ...);

#endif
