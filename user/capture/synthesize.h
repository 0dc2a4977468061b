/* SPDX-License-Identifier: GPL-2.0 */
/* The side-band records that a running target wrote before we listened, made up from /proc. */
#ifndef AUXTAP_CAPTURE_SYNTHESIZE_H
#define AUXTAP_CAPTURE_SYNTHESIZE_H

#include "perfdata/write_record.h"

/* @who names the thread, and stamps the records. One that has gone yields nothing. */
void synthesize_name(struct sink *sink, const struct record_trailer *who);

/*
 * The mappings of the process that @stamp names and, if asked, the names of all its threads.
 * Returns 0, -EACCES if the mappings may not be read, or -ESRCH if it has none.
 */
int synthesize_process(struct sink *sink, const struct record_trailer *stamp, bool with_names);

#endif
