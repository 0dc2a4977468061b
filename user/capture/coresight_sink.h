/* SPDX-License-Identifier: GPL-2.0 */
/* Where CoreSight trace goes: each CPU's own TRBE, or a buffer that CPUs share. */
#ifndef AUXTAP_CAPTURE_CORESIGHT_SINK_H
#define AUXTAP_CAPTURE_CORESIGHT_SINK_H

#include "capture/event.h"

int coresight_choose_sink(struct event *event, const char *name, struct error *err);

#endif
