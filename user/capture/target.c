// SPDX-License-Identifier: GPL-2.0
/* Names each target to the module, with the proof that we may trace it. */
#include <fcntl.h>
#include <fts.h>
#include <mntent.h>
#include <stdio.h>

#include "capture/event.h"
#include "capture/target.h"

/* Returns NULL if there is no version 2 hierarchy. */
static char *cgroup_path(const char *name)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	char *path = NULL;

	while (mounts && !path && (mount = getmntent(mounts))) {
		if (strcmp(mount->mnt_type, "cgroup2") != 0)
			continue;
		if (!strncmp(name, mount->mnt_dir, strlen(mount->mnt_dir)))
			path = xstrdup(name);
		else
			path = xasprintf("%s/%s", mount->mnt_dir, name);
	}
	if (mounts)
		endmntent(mounts);
	return path;
}

static size_t count_lines(const char *path)
{
	FILE *file = fopen(path, "re");
	size_t lines = 0;
	int character;

	if (!file)
		return 0;
	while ((character = getc(file)) != EOF)
		lines += character == '\n';
	fclose(file);
	return lines;
}

static size_t count_cgroup_threads(const char *name)
{
	__autofree char *path = cgroup_path(name);
	FTS *tree =
		path ? fts_open((char *[]){ path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL) : NULL;
	const FTSENT *entry;
	size_t threads = 0;

	if (!tree)
		return 0;
	while ((entry = fts_read(tree)))
		if (!strcmp(entry->fts_name, "cgroup.threads"))
			threads += count_lines(entry->fts_path);
	fts_close(tree);
	return threads;
}

static int compare_ids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

/* A thread's siblings count too: they get side-band rings. */
size_t target_count_threads(const struct target *target)
{
	pid_vec threads = {};
	size_t count = 0;

	if (target->kind == TARGET_CGROUP)
		return count_cgroup_threads(target->cgroup);
	if (target->kind != TARGET_PROCESSES && target->kind != TARGET_THREADS)
		return target->ids.count;
	vec_for_each(pid, &target->ids)
		system_list_ids(&threads, "/proc/%d/task", *pid);
	vec_sort(&threads, compare_ids);
	for (size_t i = 0; i < threads.count; i++)
		count += !i || threads.items[i] != threads.items[i - 1];
	vec_free(&threads);
	return count;
}

/* Names and mappings are read from /proc by the IDs that the module reports. */
static int check_proc(struct error *err)
{
	char self[16] = "";

	if (readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	    strtol(self, NULL, 10) == getpid())
		return 0;
	return error_set(err, ENOENT,
			 "/proc is not that of this pid namespace; "
			 "mount the right one, as 'unshare --mount-proc' does");
}

static int prove_and_attach(struct module *module, u32 session, enum auxtap_target kind, pid_t pid,
			    int cgroup, const char *what, struct error *err)
{
	struct perf_event_attr attr = event_dummy_attr();
	struct cpu_mask online = cpu_mask_read("online");
	__autoclose int proof = event_open(&attr, pid, pid < 0 ? cpu_mask_last(&online) : -1);
	int ret;

	if (proof < 0)
		return event_explain(proof, what, err);
	ret = module_attach(module, session, kind, proof, cgroup, err);
	if (ret)
		error_prefix(err, "cannot trace %s", what);
	return ret;
}

/* Any live thread will do as proof. The leader may have exited, and others may be exiting. */
static int attach_process(struct module *module, u32 session, pid_t pid, struct error *err)
{
	__autofree char *what = xasprintf("process %d", pid);
	int ret = event_explain(-ESRCH, what, err);
	pid_vec threads = {};

	system_list_ids(&threads, "/proc/%d/task", pid);
	/* After an exec by another thread, only this ID is left. */
	vec_push(&threads, pid);
	vec_for_each(tid, &threads) {
		ret = prove_and_attach(module, session, AUXTAP_TARGET_PROCESS, *tid, -1, what, err);
		if (ret != -ESRCH)
			break;
	}
	vec_free(&threads);
	return ret;
}

static int attach_id(struct module *module, u32 session, enum target_kind kind, pid_t id,
		     struct error *err)
{
	__autofree char *thread = xasprintf("thread %d", id);

	if (kind == TARGET_PROCESSES)
		return attach_process(module, session, id, err);
	if (kind == TARGET_THREADS)
		return prove_and_attach(module, session, AUXTAP_TARGET_THREAD, id, -1, thread, err);
	return prove_and_attach(module, session, AUXTAP_TARGET_COMMAND, id, -1, "the command", err);
}

static int attach_cgroup(struct module *module, u32 session, const char *name, struct error *err)
{
	__autofree char *path = cgroup_path(name);
	__autoclose int cgroup = path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

	if (!path || !(module->features & AUXTAP_FEATURE_CGROUP))
		return error_set(err, ENOENT,
				 "no cgroup2 file system is mounted; mount one, or use -p");
	if (cgroup < 0)
		return error_set(err, errno,
				 "cannot open the cgroup %s: %m; "
				 "/proc/PID/cgroup names that of a process",
				 path);
	return prove_and_attach(module, session, AUXTAP_TARGET_CGROUP, -1, cgroup, path, err);
}

int target_attach(const struct target *target, struct module *module, u32 session,
		  struct error *err)
{
	int ret = target->kind == TARGET_COMMAND ? 0 : check_proc(err);

	if (ret)
		return ret;
	if (target->kind == TARGET_CGROUP)
		return attach_cgroup(module, session, target->cgroup, err);
	if (target->kind == TARGET_SYSTEM)
		return prove_and_attach(module, session, AUXTAP_TARGET_SYSTEM, -1, -1, "the system",
					err);
	for (size_t i = 0; i < target->ids.count && !ret; i++)
		ret = attach_id(module, session, target->kind, target->ids.items[i], err);
	return ret;
}
