# SPDX-License-Identifier: GPL-2.0
arm_softmmu_ss.add(files(
  'board.c',
  'component.c',
  'device.c',
  'etr.c',
  'flow.c',
  'formatter.c',
  'funnel.c',
  'packets.c',
  'registers.c',
  'sysregs.c',
  'trbe.c',
  'view.c',
))
