// SPDX-License-Identifier: GPL-2.0
/* The control interface. Handlers run in the sender, so descriptors and IDs are the sender's. */
#include <linux/file.h>
#include <linux/module.h>
#include <net/genetlink.h>

#include "config.h"
#include "device.h"
#include "follow.h"
#include "netlink.h"

static struct genl_family family;

static const struct nla_policy create_policy[] = {
	[AUXTAP_A_DEVICE_FD] = { .type = NLA_U32 },
	[AUXTAP_A_LAYOUT] = NLA_POLICY_MAX(NLA_U32, AUXTAP_LAYOUT_PER_CPU),
	[AUXTAP_A_MEMORY_LIMIT] = { .type = NLA_U64 },
	[AUXTAP_A_HOLD_TIMEOUT_MS] = NLA_POLICY_MIN(NLA_U32, 1),
	[AUXTAP_A_NO_INHERIT] = { .type = NLA_FLAG },
	[AUXTAP_A_CHANNEL] = NLA_POLICY_NESTED(auxtap_channel_policy),
};

static const struct nla_policy attach_policy[] = {
	[AUXTAP_A_SESSION] = { .type = NLA_U32 },
	[AUXTAP_A_TARGET] = NLA_POLICY_MAX(NLA_U32, AUXTAP_TARGET_SYSTEM),
	[AUXTAP_A_PROOF_FD] = { .type = NLA_U32 },
	[AUXTAP_A_CGROUP_FD] = { .type = NLA_U32 },
};

static const struct nla_policy trigger_policy[] = {
	[AUXTAP_A_SESSION] = { .type = NLA_U32 },
	[AUXTAP_A_PID] = { .type = NLA_U32 },
	[AUXTAP_A_ADDRESS] = { .type = NLA_U64 },
};

static const struct nla_policy session_policy[] = {
	[AUXTAP_A_SESSION] = { .type = NLA_U32 },
};

/*
 * GENL_ADMIN_PERM would ask for CAP_NET_ADMIN. netlink_capable() checks the socket's opener as
 * well as the sender, so a privileged program cannot be tricked into writing a request.
 */
static int check_privilege(const struct sk_buff *skb, struct netlink_ext_ack *extack)
{
	if (netlink_capable(skb, CAP_PERFMON) || netlink_capable(skb, CAP_SYS_ADMIN))
		return 0;
	NL_SET_ERR_MSG(extack, "CAP_PERFMON or CAP_SYS_ADMIN is needed");
	return -EPERM;
}

static bool is_visible(const struct auxtap_session *session, const struct sk_buff *skb)
{
	return uid_eq(session->owner, current_euid()) || netlink_capable(skb, CAP_SYS_ADMIN);
}

static int put_stats(struct sk_buff *skb, struct auxtap_session *session)
{
	struct nlattr *nest = nla_nest_start(skb, AUXTAP_A_STATS);

	if (!nest)
		return -EMSGSIZE;
	for (int stat = AUXTAP_STAT_PAD + 1; stat < __AUXTAP_STAT_COUNT; stat++)
		if (nla_put_u64_64bit(skb, stat, auxtap_stat(session, stat), AUXTAP_STAT_PAD))
			return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_state(struct sk_buff *skb, struct auxtap_session *session)
{
	return nla_put_u32(skb, AUXTAP_A_SESSION, session->id) ?:
		       nla_put_u32(skb, AUXTAP_A_STATE, READ_ONCE(session->state));
}

static int put_session(struct sk_buff *skb, struct auxtap_session *session)
{
	if (put_state(skb, session) || nla_put_u32(skb, AUXTAP_A_LAYOUT, session->config.layout) ||
	    nla_put_u32(skb, AUXTAP_A_UID, from_kuid_munged(current_user_ns(), session->owner)) ||
	    nla_put_u32(skb, AUXTAP_A_PID, task_tgid_vnr(session->server)))
		return -EMSGSIZE;
	return put_stats(skb, session);
}

static int put_caps(struct sk_buff *skb, struct auxtap_session *unused)
{
	u32 features = (IS_ENABLED(CONFIG_CGROUPS) ? AUXTAP_FEATURE_CGROUP : 0) |
		       (IS_ENABLED(CONFIG_HAVE_HW_BREAKPOINT) ? AUXTAP_FEATURE_TRIGGER : 0);

	if (nla_put_u32(skb, AUXTAP_A_ABI_VERSION, AUXTAP_ABI_VERSION) ||
	    nla_put_u32(skb, AUXTAP_A_MAX_CHANNELS, AUXTAP_MAX_CHANNELS) ||
	    nla_put_u32(skb, AUXTAP_A_FEATURES, features))
		return -EMSGSIZE;
	return 0;
}

typedef int (*put_body_fn)(struct sk_buff *skb, struct auxtap_session *session);

static int put_message(struct sk_buff *skb, u32 portid, u32 seq, int flags, u8 command,
		       put_body_fn put_body, struct auxtap_session *session)
{
	void *header = genlmsg_put(skb, portid, seq, &family, flags, command);

	if (!header)
		return -EMSGSIZE;
	if (put_body(skb, session)) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

static struct sk_buff *new_message(u32 portid, u32 seq, u8 command, put_body_fn put_body,
				   struct auxtap_session *session)
{
	struct sk_buff *skb = genlmsg_new(GENLMSG_DEFAULT_SIZE, GFP_KERNEL);

	if (skb && put_message(skb, portid, seq, 0, command, put_body, session)) {
		nlmsg_free(skb);
		return NULL;
	}
	return skb;
}

static int reply(struct genl_info *info, put_body_fn put_body, struct auxtap_session *session)
{
	struct sk_buff *skb =
		new_message(info->snd_portid, info->snd_seq, info->genlhdr->cmd, put_body, session);

	return skb ? genlmsg_reply(skb, info) : -ENOMEM;
}

/* Anyone may listen, so it tells nothing of who traces what. */
void auxtap_netlink_notify(struct auxtap_session *session)
{
	struct sk_buff *skb = new_message(0, 0, AUXTAP_CMD_CHANGED, put_state, session);

	if (skb)
		genlmsg_multicast_netns(&family, session->net, skb, 0, 0, GFP_KERNEL);
}

static int get_caps(struct sk_buff *skb, struct genl_info *info)
{
	return reply(info, put_caps, NULL);
}

static int bind_device(struct genl_info *info, struct auxtap_session *session)
{
	int err = auxtap_device_bind(nla_get_u32(info->attrs[AUXTAP_A_DEVICE_FD]), session,
				     genl_info_net(info));

	if (err == -EBADF)
		return refuse(info, err, "not a descriptor of /dev/" AUXTAP_DEVICE_NAME);
	if (err == -EBUSY)
		return refuse(info, err, "this descriptor already has a session");
	return err;
}

static int create(struct sk_buff *skb, struct genl_info *info)
{
	struct auxtap_session *session;
	int err = check_privilege(skb, info->extack);

	if (err)
		return err;
	if (GENL_REQ_ATTR_CHECK(info, AUXTAP_A_DEVICE_FD) ||
	    GENL_REQ_ATTR_CHECK(info, AUXTAP_A_LAYOUT) ||
	    GENL_REQ_ATTR_CHECK(info, AUXTAP_A_MEMORY_LIMIT) ||
	    GENL_REQ_ATTR_CHECK(info, AUXTAP_A_HOLD_TIMEOUT_MS) ||
	    GENL_REQ_ATTR_CHECK(info, AUXTAP_A_CHANNEL))
		return refuse(info, -EINVAL, "an attribute is missing");

	session = auxtap_session_alloc();
	if (!session)
		return -ENOMEM;
	err = auxtap_config_parse(info, session);
	if (!err)
		err = bind_device(info, session);
	if (!err)
		err = reply(info, put_session, session);
	auxtap_session_put(session);
	return err;
}

static int attach_tasks(struct genl_info *info, struct auxtap_session *session,
			const struct perf_event *proof, enum auxtap_target target)
{
	int err;

	if (!(proof->attach_state & PERF_ATTACH_TASK))
		return refuse(info, -EINVAL, "the proof must be an event on the target");
	if (same_thread_group(proof->hw.target, current))
		return refuse(info, -EINVAL, "a session cannot trace its own server");
	if (proof->hw.target->flags & PF_KTHREAD)
		return refuse(info, -EINVAL, "a kernel thread can only be traced system-wide");
	if (session->targets.scope != AUXTAP_SCOPE_NONE &&
	    session->targets.scope != AUXTAP_SCOPE_TASKS)
		return refuse(info, -EINVAL, "a cgroup or the system must be the only target");
	err = auxtap_follow_task(session, proof, target);
	return err == -ESRCH ? refuse(info, err, "the target has gone") : err;
}

static int attach_anyone(struct genl_info *info, struct auxtap_session *session,
			 const struct perf_event *proof, enum auxtap_target target)
{
	int err;

	if (proof->attach_state & PERF_ATTACH_TASK)
		return refuse(info, -EINVAL, "the proof must be a CPU-wide event");
	if (session->targets.scope != AUXTAP_SCOPE_NONE)
		return refuse(info, -EINVAL, "a cgroup or the system must be the only target");

	if (target == AUXTAP_TARGET_SYSTEM) {
		if (!auxtap_is_per_cpu(session))
			return refuse(info, -EINVAL, "the system needs the per-CPU layout");
		auxtap_follow_set_scope(session, AUXTAP_SCOPE_SYSTEM);
		return 0;
	}
	if (GENL_REQ_ATTR_CHECK(info, AUXTAP_A_CGROUP_FD))
		return refuse(info, -EINVAL, "an attribute is missing");
	err = auxtap_follow_cgroup(session, nla_get_u32(info->attrs[AUXTAP_A_CGROUP_FD]));
	return err == -EBADF ? refuse(info, err, "not a directory of cgroup version 2") : err;
}

static int attach(struct genl_info *info, struct auxtap_session *session)
{
	enum auxtap_target target;
	struct file *proof;
	int err;

	if (GENL_REQ_ATTR_CHECK(info, AUXTAP_A_TARGET) ||
	    GENL_REQ_ATTR_CHECK(info, AUXTAP_A_PROOF_FD))
		return refuse(info, -EINVAL, "an attribute is missing");
	proof = auxtap_get_perf_file(info, info->attrs[AUXTAP_A_PROOF_FD]);
	if (!proof)
		return -EBADF;

	target = nla_get_u32(info->attrs[AUXTAP_A_TARGET]);
	if (target == AUXTAP_TARGET_CGROUP || target == AUXTAP_TARGET_SYSTEM)
		err = attach_anyone(info, session, auxtap_event_of(proof), target);
	else
		err = attach_tasks(info, session, auxtap_event_of(proof), target);
	fput(proof);
	return err;
}

static int set_trigger(struct genl_info *info, struct auxtap_session *session)
{
	u64 address;

	if (GENL_REQ_ATTR_CHECK(info, AUXTAP_A_PID) || GENL_REQ_ATTR_CHECK(info, AUXTAP_A_ADDRESS))
		return refuse(info, -EINVAL, "an attribute is missing");
	address = nla_get_u64(info->attrs[AUXTAP_A_ADDRESS]);
	if (address >= TASK_SIZE_MAX)
		return refuse(info, -EINVAL, "the trigger must be a user address");
	if (auxtap_threads_set_trigger(session, nla_get_u32(info->attrs[AUXTAP_A_PID]), address))
		return refuse(info, -ESRCH, "the session does not follow that process");
	return 0;
}

static int run_locked(struct genl_info *info, struct auxtap_session *session)
{
	const unsigned int for_server = BIT(AUXTAP_CMD_ATTACH) | BIT(AUXTAP_CMD_SET_TRIGGER);
	u8 command = info->genlhdr->cmd;

	if (session->closed ||
	    (session->state == AUXTAP_STATE_STOPPED && command != AUXTAP_CMD_STOP))
		return refuse(info, -ESRCH, "the session has stopped");
	if (BIT(command) & for_server && current != session->server)
		return refuse(info, -EPERM, "only the thread that made the session may do this");

	switch (command) {
	case AUXTAP_CMD_ATTACH:
		return attach(info, session);
	case AUXTAP_CMD_SET_TRIGGER:
		return set_trigger(info, session);
	case AUXTAP_CMD_START:
		return auxtap_session_set_state(session, AUXTAP_STATE_RUNNING);
	case AUXTAP_CMD_PAUSE:
		return auxtap_session_set_state(session, AUXTAP_STATE_PAUSED);
	case AUXTAP_CMD_STOP:
		return auxtap_session_set_state(session, AUXTAP_STATE_STOPPED);
	case AUXTAP_CMD_SNAPSHOT:
		return auxtap_session_request_snapshot(session);
	}
	return -EOPNOTSUPP;
}

static int run(struct genl_info *info, struct auxtap_session *session)
{
	int err;

	/* Needs no mutex, so a blocked server can still be looked at. */
	if (info->genlhdr->cmd == AUXTAP_CMD_GET)
		return reply(info, put_session, session);
	if (mutex_lock_killable(&session->mutex))
		return -EINTR;
	err = run_locked(info, session);
	mutex_unlock(&session->mutex);
	return err == -EAGAIN ? refuse(info, err, "the session's server is not responding") : err;
}

/* The handler of every command that names a session. */
static int on_session(struct sk_buff *skb, struct genl_info *info)
{
	struct auxtap_session *session;
	int err = check_privilege(skb, info->extack);
	u32 id;

	if (err)
		return err;
	if (GENL_REQ_ATTR_CHECK(info, AUXTAP_A_SESSION))
		return refuse(info, -EINVAL, "an attribute is missing");
	id = nla_get_u32(info->attrs[AUXTAP_A_SESSION]);
	session = auxtap_session_get_from(id);
	if (session && session->id == id && is_visible(session, skb))
		err = run(info, session);
	else
		err = refuse(info, -ENOENT, "no such session");
	if (session)
		auxtap_session_put(session);
	return err;
}

static int start_dump(struct netlink_callback *cb)
{
	return check_privilege(cb->skb, cb->extack);
}

static int dump_sessions(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct auxtap_session *session;
	int err = 0;

	while (!err && (session = auxtap_session_get_from(cb->args[0]))) {
		if (is_visible(session, cb->skb))
			err = put_message(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
					  NLM_F_MULTI, AUXTAP_CMD_GET, put_session, session);
		if (!err)
			cb->args[0] = session->id + 1;
		auxtap_session_put(session);
	}
	return skb->len;
}

#define OPERATION(command, handler, table) \
	.cmd = command, .doit = handler, .policy = table, .maxattr = ARRAY_SIZE(table) - 1

static const struct genl_ops operations[] = {
	{ .cmd = AUXTAP_CMD_GET_CAPS, .doit = get_caps },
	{ OPERATION(AUXTAP_CMD_CREATE, create, create_policy) },
	{ OPERATION(AUXTAP_CMD_ATTACH, on_session, attach_policy) },
	{ OPERATION(AUXTAP_CMD_START, on_session, session_policy) },
	{ OPERATION(AUXTAP_CMD_PAUSE, on_session, session_policy) },
	{ OPERATION(AUXTAP_CMD_STOP, on_session, session_policy) },
	{ OPERATION(AUXTAP_CMD_SNAPSHOT, on_session, session_policy) },
	{ OPERATION(AUXTAP_CMD_SET_TRIGGER, on_session, trigger_policy) },
	{ OPERATION(AUXTAP_CMD_GET, on_session, session_policy), .start = start_dump,
	  .dumpit = dump_sessions },
};

static const struct genl_multicast_group groups[] = {
	{ .name = AUXTAP_MCGRP_EVENTS },
};

static struct genl_family family __ro_after_init = {
	.name = AUXTAP_GENL_NAME,
	.version = AUXTAP_ABI_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.ops = operations,
	.n_ops = ARRAY_SIZE(operations),
	.mcgrps = groups,
	.n_mcgrps = ARRAY_SIZE(groups),
};

int __init auxtap_netlink_init(void)
{
	return genl_register_family(&family);
}

void auxtap_netlink_exit(void)
{
	genl_unregister_family(&family);
}
