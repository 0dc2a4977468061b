// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/genetlink.h>

#include "capture/module.h"

#define DEVICE_PATH "/dev/" AUXTAP_DEVICE_NAME

/* Holds the largest request, which has a CPU mask for every channel, and any part of a dump. */
#define BUFFER_SIZE (32 * 1024)

#define NO_PRIVILEGE "tracing needs CAP_PERFMON or CAP_SYS_ADMIN; run as root, or with sudo"

struct exchange {
	mnl_cb_t on_reply;
	void *data;
	const char *reason; /* from the extended ack; in the receive buffer */
};

struct caps {
	u32 abi_version;
	u32 features;
};

/* libmnl's own loop declares no variable, and compares signed with unsigned. */
#define for_each_attribute(attr, start, end)                              \
	for (const struct nlattr *attr = start;                           \
	     mnl_attr_ok(attr, (const char *)(end) - (const char *)attr); \
	     attr = mnl_attr_next(attr))

#define for_each_in_message(attr, message, offset)                              \
	for_each_attribute(attr, mnl_nlmsg_get_payload_offset(message, offset), \
			   mnl_nlmsg_get_payload_tail(message))

#define for_each_in_nest(attr, nest)                                  \
	for_each_attribute(attr, mnl_attr_get_payload(nest),          \
			   (const char *)mnl_attr_get_payload(nest) + \
				   mnl_attr_get_payload_len(nest))

static struct nlmsghdr *start_request(struct module *module, u16 family, u8 command)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(module->buffer);
	struct genlmsghdr *generic = mnl_nlmsg_put_extra_header(request, sizeof(*generic));

	request->nlmsg_type = family;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK;
	request->nlmsg_seq = ++module->sequence;
	generic->cmd = command;
	generic->version = AUXTAP_ABI_VERSION;
	return request;
}

struct nlmsghdr *module_request(struct module *module, enum auxtap_command command)
{
	return start_request(module, module->family, command);
}

static int on_data(const struct nlmsghdr *message, void *data)
{
	struct exchange *exchange = data;

	return exchange->on_reply ? exchange->on_reply(message, exchange->data) : MNL_CB_OK;
}

static int on_ack(const struct nlmsghdr *message, void *data)
{
	const struct nlmsgerr *ack = mnl_nlmsg_get_payload(message);
	struct exchange *exchange = data;

	if (message->nlmsg_flags & NLM_F_ACK_TLVS) {
		for_each_in_message(attr, message, sizeof(*ack))
			if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_MSG)
				exchange->reason = mnl_attr_get_str(attr);
	}
	errno = -ack->error;
	return ack->error ? MNL_CB_ERROR : MNL_CB_STOP;
}

static int on_done(const struct nlmsghdr *message, void *data)
{
	return MNL_CB_STOP;
}

int module_send(struct module *module, mnl_cb_t on_reply, void *data, struct error *err)
{
	mnl_cb_t controls[] = { [NLMSG_ERROR] = on_ack, [NLMSG_DONE] = on_done };
	const struct nlmsghdr *request = (struct nlmsghdr *)module->buffer;
	struct exchange exchange = { on_reply, data };
	ssize_t ret = mnl_socket_sendto(module->socket, request, request->nlmsg_len);

	while (ret > 0) {
		ret = mnl_socket_recvfrom(module->socket, module->buffer, BUFFER_SIZE);
		if (ret > 0)
			ret = mnl_cb_run2(module->buffer, ret, module->sequence,
					  mnl_socket_get_portid(module->socket), on_data, &exchange,
					  controls, ARRAY_SIZE(controls));
	}
	return ret ? error_set(err, errno, "%s", exchange.reason ?: strerror(errno)) : 0;
}

static int parse_family(const struct nlmsghdr *message, void *data)
{
	struct module *module = data;

	for_each_in_message(attr, message, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == CTRL_ATTR_FAMILY_ID)
			module->family = mnl_attr_get_u16(attr);
		if (mnl_attr_get_type(attr) != CTRL_ATTR_MCAST_GROUPS)
			continue;
		/* AUXTAP_MCGRP_EVENTS is the first. */
		for_each_in_nest(field, (const struct nlattr *)mnl_attr_get_payload(attr))
			if (mnl_attr_get_type(field) == CTRL_ATTR_MCAST_GRP_ID)
				module->events_group = mnl_attr_get_u32(field);
	}
	return MNL_CB_OK;
}

static int parse_caps(const struct nlmsghdr *message, void *data)
{
	struct caps *caps = data;

	for_each_in_message(attr, message, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == AUXTAP_A_ABI_VERSION)
			caps->abi_version = mnl_attr_get_u32(attr);
		else if (mnl_attr_get_type(attr) == AUXTAP_A_FEATURES)
			caps->features = mnl_attr_get_u32(attr);
	}
	return MNL_CB_OK;
}

/* Asking for the family makes the kernel load the module, if it is installed. */
static int greet(struct module *module, struct error *err)
{
	struct caps caps = {};
	int ret;

	mnl_attr_put_strz(start_request(module, GENL_ID_CTRL, CTRL_CMD_GETFAMILY),
			  CTRL_ATTR_FAMILY_NAME, AUXTAP_GENL_NAME);
	ret = module_send(module, parse_family, module, err);
	if (ret == -ENOENT)
		return error_set(err, ENOENT,
				 "the auxtap module is not loaded; build it with 'make', "
				 "then run 'sudo insmod build/kmod/auxtap.ko'");
	if (!ret) {
		module_request(module, AUXTAP_CMD_GET_CAPS);
		ret = module_send(module, parse_caps, &caps, err);
	}
	if (ret) {
		error_prefix(err, "cannot reach the auxtap module");
		return ret;
	}
	if (caps.abi_version != AUXTAP_ABI_VERSION)
		return error_set(err, EPROTO,
				 "the loaded module has ABI version %u, and this program "
				 "%u; load the module that was built with it",
				 caps.abi_version, AUXTAP_ABI_VERSION);
	module->features = caps.features;
	return 0;
}

int module_connect(struct module *module, struct error *err)
{
	int on = 1, ret;

	*module = (struct module){ .buffer = xmalloc(BUFFER_SIZE) };
	module->socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC);
	if (!module->socket || mnl_socket_bind(module->socket, 0, MNL_SOCKET_AUTOPID) ||
	    mnl_socket_setsockopt(module->socket, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(module->socket, NETLINK_CAP_ACK, &on, sizeof(on)))
		ret = error_set(err, errno,
				"cannot open a netlink socket: %m; "
				"check any seccomp or security module policy");
	else
		ret = greet(module, err);
	if (ret)
		module_disconnect(module);
	return ret;
}

void module_disconnect(struct module *module)
{
	if (module->socket)
		mnl_socket_close(module->socket);
	free(module->buffer);
	*module = (struct module){};
}

int module_open_device(struct error *err)
{
	int fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	if (errno == EPERM || errno == EACCES)
		return error_set(err, errno, NO_PRIVILEGE);
	return error_set(err, errno,
			 "cannot open " DEVICE_PATH ": %m; in a container, pass that "
			 "device in");
}

int module_parse_session(const struct nlmsghdr *message, void *data)
{
	struct module_session *session = data;

	*session = (struct module_session){};
	for_each_in_message(attr, message, GENL_HDRLEN) {
		switch (mnl_attr_get_type(attr)) {
		case AUXTAP_A_SESSION:
			session->id = mnl_attr_get_u32(attr);
			break;
		case AUXTAP_A_STATE:
			session->state = mnl_attr_get_u32(attr);
			break;
		case AUXTAP_A_LAYOUT:
			session->layout = mnl_attr_get_u32(attr);
			break;
		case AUXTAP_A_UID:
			session->uid = mnl_attr_get_u32(attr);
			break;
		case AUXTAP_A_PID:
			session->pid = mnl_attr_get_u32(attr);
			break;
		case AUXTAP_A_STATS:
			for_each_in_nest(stat, attr) {
				u16 type = mnl_attr_get_type(stat);

				if (type != AUXTAP_STAT_PAD && type < __AUXTAP_STAT_COUNT)
					session->stats[type] = mnl_attr_get_u64(stat);
			}
			break;
		}
	}
	return MNL_CB_OK;
}

static void put_flag(struct nlmsghdr *request, u16 type, bool set)
{
	if (set)
		mnl_attr_put(request, type, 0, "");
}

static void put_filter(struct nlmsghdr *request, const struct module_filter *filter)
{
	struct nlattr *nest = mnl_attr_nest_start(request, AUXTAP_A_CHANNEL_FILTER);

	mnl_attr_put_u64(request, AUXTAP_A_FILTER_START, filter->start);
	mnl_attr_put_u64(request, AUXTAP_A_FILTER_SIZE, filter->size);
	if (filter->file >= 0)
		mnl_attr_put_u32(request, AUXTAP_A_FILTER_FILE_FD, filter->file);
	put_flag(request, AUXTAP_A_FILTER_STOP, filter->stop);
	mnl_attr_nest_end(request, nest);
}

static void put_channel(struct nlmsghdr *request, const struct module_channel *channel)
{
	struct nlattr *nest = mnl_attr_nest_start(request, AUXTAP_A_CHANNEL);

	mnl_attr_put_u32(request, AUXTAP_A_CHANNEL_TEMPLATE_FD, channel->template_fd);
	mnl_attr_put_u32(request, AUXTAP_A_CHANNEL_DATA_PAGES, channel->data_pages);
	if (channel->aux_pages)
		mnl_attr_put_u32(request, AUXTAP_A_CHANNEL_AUX_PAGES, channel->aux_pages);
	if (channel->min_aux_pages)
		mnl_attr_put_u32(request, AUXTAP_A_CHANNEL_MIN_AUX_PAGES, channel->min_aux_pages);
	mnl_attr_put_u32(request, AUXTAP_A_CHANNEL_STALL_WAKEUPS, channel->stall_wakeups);
	if (channel->aux_wakeups)
		mnl_attr_put_u32(request, AUXTAP_A_CHANNEL_AUX_WAKEUPS, channel->aux_wakeups);
	put_flag(request, AUXTAP_A_CHANNEL_OVERWRITE, channel->overwrite);
	put_flag(request, AUXTAP_A_CHANNEL_PAUSABLE, channel->pausable);
	if (channel->cpus)
		mnl_attr_put(request, AUXTAP_A_CHANNEL_CPUS, sizeof(*channel->cpus), channel->cpus);
	mnl_attr_put_u32(request, AUXTAP_A_CHANNEL_SINK, channel->sink);
	vec_for_each(filter, &channel->filters)
		put_filter(request, filter);
	mnl_attr_nest_end(request, nest);
}

int module_create(struct module *module, int device, const struct module_config *config, u32 *id,
		  struct error *err)
{
	struct nlmsghdr *request = module_request(module, AUXTAP_CMD_CREATE);
	struct module_session session = {};
	int ret;

	mnl_attr_put_u32(request, AUXTAP_A_DEVICE_FD, device);
	mnl_attr_put_u32(request, AUXTAP_A_LAYOUT, config->layout);
	mnl_attr_put_u64(request, AUXTAP_A_MEMORY_LIMIT, config->memory_limit);
	mnl_attr_put_u32(request, AUXTAP_A_HOLD_TIMEOUT_MS, config->hold_timeout_ms);
	put_flag(request, AUXTAP_A_NO_INHERIT, config->no_inherit);
	for (size_t i = 0; i < config->channel_count; i++)
		put_channel(request, &config->channels[i]);
	ret = module_send(module, module_parse_session, &session, err);
	*id = session.id;
	return ret;
}

static struct nlmsghdr *session_request(struct module *module, u32 id, enum auxtap_command command)
{
	struct nlmsghdr *request = module_request(module, command);

	mnl_attr_put_u32(request, AUXTAP_A_SESSION, id);
	return request;
}

int module_attach(struct module *module, u32 id, enum auxtap_target target, int proof, int cgroup,
		  struct error *err)
{
	struct nlmsghdr *request = session_request(module, id, AUXTAP_CMD_ATTACH);

	mnl_attr_put_u32(request, AUXTAP_A_TARGET, target);
	mnl_attr_put_u32(request, AUXTAP_A_PROOF_FD, proof);
	if (cgroup >= 0)
		mnl_attr_put_u32(request, AUXTAP_A_CGROUP_FD, cgroup);
	return module_send(module, NULL, NULL, err);
}

int module_control(struct module *module, u32 id, enum auxtap_command command, struct error *err)
{
	session_request(module, id, command);
	return module_send(module, NULL, NULL, err);
}

int module_set_trigger(struct module *module, u32 id, pid_t pid, u64 address, struct error *err)
{
	struct nlmsghdr *request = session_request(module, id, AUXTAP_CMD_SET_TRIGGER);

	mnl_attr_put_u32(request, AUXTAP_A_PID, pid);
	mnl_attr_put_u64(request, AUXTAP_A_ADDRESS, address);
	return module_send(module, NULL, NULL, err);
}

int module_get(struct module *module, u32 id, struct module_session *session, struct error *err)
{
	session_request(module, id, AUXTAP_CMD_GET);
	return module_send(module, module_parse_session, session, err);
}

static int add_session(const struct nlmsghdr *message, void *data)
{
	module_session_vec *sessions = data;

	vec_push(sessions, (struct module_session){});
	return module_parse_session(message, vec_last(sessions));
}

int module_list(struct module *module, module_session_vec *sessions, struct error *err)
{
	int ret;

	module_request(module, AUXTAP_CMD_GET)->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	ret = module_send(module, add_session, sessions, err);
	return ret == -EPERM ? error_set(err, EPERM, NO_PRIVILEGE) : ret;
}
