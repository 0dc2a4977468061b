// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <time.h>

#include "cli/progress.h"

#define PROGRESS_DELAY_MS    500
#define PROGRESS_INTERVAL_MS 100

static u64 now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void draw_progress(void *data, u64 done, u64 total)
{
	struct progress_line *line = data;
	u64 now = now_ms();

	if (now - line->started_ms < PROGRESS_DELAY_MS ||
	    now - line->shown_ms < PROGRESS_INTERVAL_MS)
		return;
	line->shown_ms = now;
	fprintf(stderr, "\rDecoding: %" PRIu64 "%% of %" PRIu64 " MB\033[K", 100 * done / total,
		total / 1000000);
}

struct progress progress_begin(struct progress_line *line)
{
	*line = (struct progress_line){ now_ms() };
	return (struct progress){ isatty(STDERR_FILENO) ? draw_progress : NULL, line };
}

void progress_end(const struct progress_line *line)
{
	if (line->shown_ms)
		fputs("\r\033[K", stderr);
}
