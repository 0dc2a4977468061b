/* SPDX-License-Identifier: GPL-2.0 */
/* The client of the module's netlink family and device. <linux/auxtap.h> explains both. */
#ifndef AUXTAP_CAPTURE_MODULE_H
#define AUXTAP_CAPTURE_MODULE_H

#include <libmnl/libmnl.h>
#include <linux/auxtap.h>

#include "capture/system.h"

struct module {
	struct mnl_socket *socket;
	u16 family;
	u32 events_group;
	u32 features;
	u32 sequence;
	u8 *buffer;
};

struct module_filter {
	u64 start;
	u64 size;
	int file; /* a descriptor, or -1 for the kernel */
	bool stop;
};

typedef VEC(struct module_filter) module_filter_vec;

struct module_channel {
	int template_fd;
	u32 data_pages;
	u32 aux_pages;
	u32 min_aux_pages;
	u32 aux_wakeups; /* or 0 for the usual number */
	u32 stall_wakeups;
	bool overwrite;
	bool pausable;
	const struct cpu_mask *cpus; /* or NULL for all */
	module_filter_vec filters;
	enum auxtap_sink sink;
};

struct module_config {
	enum auxtap_layout layout;
	u64 memory_limit;
	u32 hold_timeout_ms;
	bool no_inherit;
	size_t channel_count;
	struct module_channel channels[AUXTAP_MAX_CHANNELS];
};

struct module_session {
	u32 id;
	enum auxtap_state state;
	enum auxtap_layout layout;
	u32 uid;
	u32 pid;
	u64 stats[__AUXTAP_STAT_COUNT];
};

typedef VEC(struct module_session) module_session_vec;

/* Needs no privilege. Fails with -ENOENT if the module is not loaded, and cannot be. */
int module_connect(struct module *module, struct error *err);
void module_disconnect(struct module *module);

/* Returns a descriptor. */
int module_open_device(struct error *err);

int module_create(struct module *module, int device, const struct module_config *config, u32 *id,
		  struct error *err);

/* @cgroup is a descriptor, or -1. */
int module_attach(struct module *module, u32 id, enum auxtap_target target, int proof, int cgroup,
		  struct error *err);

/* For the commands that take nothing but a session: start, pause, stop and snapshot. */
int module_control(struct module *module, u32 id, enum auxtap_command command, struct error *err);

int module_set_trigger(struct module *module, u32 id, pid_t pid, u64 address, struct error *err);
int module_get(struct module *module, u32 id, struct module_session *session, struct error *err);
int module_list(struct module *module, module_session_vec *sessions, struct error *err);

/* The two halves of any request, for those that the functions above would not make. */
struct nlmsghdr *module_request(struct module *module, enum auxtap_command command);
int module_send(struct module *module, mnl_cb_t on_reply, void *data, struct error *err);

/* An mnl_cb_t that fills a struct module_session from a reply or a notification. */
int module_parse_session(const struct nlmsghdr *message, void *data);

#endif
