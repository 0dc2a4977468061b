// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <dirent.h>
#include <linux/capability.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "capture/system.h"

char *system_read_line(const char *path_format, ...)
{
	__autofree char *path = NULL;
	size_t capacity = 0;
	char *line = NULL;
	va_list args;
	FILE *file;

	va_start(args, path_format);
	path = xvasprintf(path_format, args);
	va_end(args);
	file = fopen(path, "re");
	if (!file)
		return NULL;
	if (getline(&line, &capacity, file) >= 0) {
		line[strcspn(line, "\n")] = '\0';
	} else {
		free(line);
		line = NULL;
	}
	fclose(file);
	return line;
}

s64 system_sysctl(const char *name, s64 fallback)
{
	__autofree char *text = system_read_line("/proc/sys/%s", name);

	return text ? strtoll(text, NULL, 10) : fallback;
}

void system_list_ids(pid_vec *ids, const char *path_format, ...)
{
	__autofree char *path = NULL;
	struct dirent *entry;
	va_list args;
	DIR *directory;

	va_start(args, path_format);
	path = xvasprintf(path_format, args);
	va_end(args);
	directory = opendir(path);
	if (!directory)
		return;
	while ((entry = readdir(directory)))
		if (isdigit((u8)entry->d_name[0]))
			vec_push(ids, (pid_t)strtol(entry->d_name, NULL, 10));
	closedir(directory);
}

/* Only there does the first line of the map cover every user ID. */
static bool in_first_user_namespace(void)
{
	__autofree char *map = system_read_line("/proc/self/uid_map");

	return map ? strstr(map, " 4294967295") != NULL : access("/proc/self/uid_map", F_OK) != 0;
}

bool system_capable(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	return !syscall(SYS_capget, &header, sets) &&
	       sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability) &&
	       in_first_user_namespace();
}

void system_raise_lock_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_MEMLOCK, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_MEMLOCK, &limit);
}

u64 system_lockable_bytes(void)
{
	u64 allowance = system_sysctl("kernel/perf_event_mlock_kb", 0) * 1024;
	struct rlimit limit = {};

	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (limit.rlim_cur == RLIM_INFINITY || system_capable(CAP_IPC_LOCK) ||
	    system_sysctl("kernel/perf_event_paranoid", 0) < 0)
		return UINT64_MAX;
	return allowance * sysconf(_SC_NPROCESSORS_ONLN) + limit.rlim_cur;
}

static bool parse_cpu(const char **text, unsigned long *cpu)
{
	char *end;

	if (!isdigit((u8) * *text))
		return false;
	*cpu = strtoul(*text, &end, 10);
	*text = end;
	return *cpu < CPU_MASK_BITS;
}

void cpu_mask_set(struct cpu_mask *mask, u32 cpu)
{
	mask->words[cpu / 32] |= 1U << cpu % 32;
}

bool cpu_mask_parse(struct cpu_mask *mask, const char *list)
{
	*mask = (struct cpu_mask){};
	for (;; list++) {
		unsigned long first, last;

		if (!parse_cpu(&list, &first))
			return false;
		last = first;
		if (*list == '-') {
			list++;
			if (!parse_cpu(&list, &last) || last < first)
				return false;
		}
		for (unsigned long cpu = first; cpu <= last; cpu++)
			cpu_mask_set(mask, cpu);
		if (*list != ',')
			return !*list;
	}
}

struct cpu_mask cpu_mask_read(const char *name)
{
	__autofree char *list = system_read_line("/sys/devices/system/cpu/%s", name);
	struct cpu_mask mask;

	cpu_mask_parse(&mask, list ?: "0");
	return mask;
}

void cpu_mask_and(struct cpu_mask *mask, const struct cpu_mask *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(mask->words); i++)
		mask->words[i] &= other->words[i];
}

u32 cpu_mask_count(const struct cpu_mask *mask)
{
	u32 count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(mask->words); i++)
		count += __builtin_popcount(mask->words[i]);
	return count;
}

int cpu_mask_last(const struct cpu_mask *mask)
{
	for (int cpu = CPU_MASK_BITS - 1; cpu >= 0; cpu--)
		if (mask->words[cpu / 32] & 1U << cpu % 32)
			return cpu;
	return -1;
}
