// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"

void error_format(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message), format, args);
	va_end(args);
}

void error_prefix(struct error *err, const char *format, ...)
{
	struct error cause = *err;
	__autofree char *context = NULL;
	va_list args;

	va_start(args, format);
	context = xvasprintf(format, args);
	va_end(args);
	error_format(err, "%s: %s", context, cause.message);
}
