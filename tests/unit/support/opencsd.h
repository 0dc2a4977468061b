/* SPDX-License-Identifier: GPL-2.0 */
/* Sets OpenCSD up from our description of the trace, for the unit tests and for the peer. */
#ifndef AUXTAP_TESTS_OPENCSD_H
#define AUXTAP_TESTS_OPENCSD_H

#include <opencsd/c_api/opencsd_c_api.h>

#include "decode/etm/etm.h"

/* A @raw buffer is taken to be from the first source. The caller adds code and a callback. */
dcd_tree_handle_t opencsd_open(const struct etm_format *etm, bool raw);

/* Returns false if OpenCSD gave up. */
bool opencsd_feed(dcd_tree_handle_t tree, struct cursor bytes);

/* Ends the trace, so that another can follow. */
void opencsd_finish(dcd_tree_handle_t tree);

#endif
