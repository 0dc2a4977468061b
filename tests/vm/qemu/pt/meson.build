# SPDX-License-Identifier: GPL-2.0
i386_softmmu_ss.add(files(
  'counters.c',
  'cpuid.c',
  'device.c',
  'flow.c',
  'output.c',
  'packets.c',
  'registers.c',
  'timing.c',
))
