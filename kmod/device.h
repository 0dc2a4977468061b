/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUXTAP_DEVICE_H
#define AUXTAP_DEVICE_H

#include "session.h"

int auxtap_device_bind(int fd, struct auxtap_session *session, struct net *net);

int auxtap_device_init(void);
void auxtap_device_exit(void);

#endif
