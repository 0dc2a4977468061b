/* SPDX-License-Identifier: GPL-2.0 */
/* CoreSight's formatter interleaves its sources in 16-byte frames. This takes them apart. */
#ifndef AUXTAP_DECODE_ETM_FRAMES_H
#define AUXTAP_DECODE_ETM_FRAMES_H

#include "decode/etm/etm.h"

#define FRAME_SIZE 16

typedef VEC(u8) frame_bytes;

/* A zeroed one knows no source yet, and gives what comes first to ETM_NO_TRACE_ID. */
struct deformatter {
	u8 id;
	frame_bytes bytes[ETM_TRACE_IDS];
};

/* Takes whole frames from @frames. Stops, and returns true, after one that marks lost trace. */
bool deformat(struct deformatter *deformatter, struct cursor *frames);
void deformatter_free(struct deformatter *deformatter);

#endif
