/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUXTAP_RELAY_H
#define AUXTAP_RELAY_H

#include <linux/auxtap.h>

#include "unexported.h"

int auxtap_relay_adopt(struct auxtap_template *template, struct pmu *pmu, enum auxtap_sink sink);
void auxtap_relay_exit(void);

#endif
