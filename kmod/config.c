// SPDX-License-Identifier: GPL-2.0
/* A session's configuration, from the attributes of AUXTAP_CMD_CREATE. */
#include <linux/file.h>

#include "config.h"
#include "relay.h"

static int validate_ring_pages(const struct nlattr *attr, struct netlink_ext_ack *extack)
{
	u32 lowest = nla_type(attr) == AUXTAP_A_CHANNEL_DATA_PAGES ? 1 : AUXTAP_AUX_WAKEUPS;
	u32 pages = nla_get_u32(attr);

	if (is_power_of_2(pages) && pages >= lowest && pages <= AUXTAP_MAX_RING_PAGES)
		return 0;
	NL_SET_ERR_MSG_ATTR(extack, attr, "a ring's size is out of range or not a power of two");
	return -EINVAL;
}

static const struct nla_policy filter_policy[AUXTAP_A_FILTER_MAX + 1] = {
	[AUXTAP_A_FILTER_START] = { .type = NLA_U64 },
	[AUXTAP_A_FILTER_SIZE] = { .type = NLA_U64 },
	[AUXTAP_A_FILTER_FILE_FD] = { .type = NLA_U32 },
	[AUXTAP_A_FILTER_STOP] = { .type = NLA_FLAG },
};

const struct nla_policy auxtap_channel_policy[AUXTAP_A_CHANNEL_MAX + 1] = {
	[AUXTAP_A_CHANNEL_TEMPLATE_FD] = { .type = NLA_U32 },
	[AUXTAP_A_CHANNEL_DATA_PAGES] = NLA_POLICY_VALIDATE_FN(NLA_U32, validate_ring_pages),
	[AUXTAP_A_CHANNEL_AUX_PAGES] = NLA_POLICY_VALIDATE_FN(NLA_U32, validate_ring_pages),
	[AUXTAP_A_CHANNEL_MIN_AUX_PAGES] = NLA_POLICY_VALIDATE_FN(NLA_U32, validate_ring_pages),
	[AUXTAP_A_CHANNEL_OVERWRITE] = { .type = NLA_FLAG },
	[AUXTAP_A_CHANNEL_PAUSABLE] = { .type = NLA_FLAG },
	[AUXTAP_A_CHANNEL_STALL_WAKEUPS] = { .type = NLA_U32 },
	[AUXTAP_A_CHANNEL_CPUS] = { .type = NLA_BINARY },
	[AUXTAP_A_CHANNEL_AUX_WAKEUPS] = NLA_POLICY_RANGE(NLA_U32, 1, AUXTAP_AUX_WAKEUPS),
	[AUXTAP_A_CHANNEL_FILTER] = NLA_POLICY_NESTED(filter_policy),
	[AUXTAP_A_CHANNEL_SINK] = NLA_POLICY_MAX(NLA_U32, AUXTAP_SINK_SHARED),
};

struct file *auxtap_get_perf_file(struct genl_info *info, const struct nlattr *attr)
{
	struct file *file = fget(nla_get_u32(attr));

	if (file && auxtap_is_perf_file(file))
		return file;
	if (file)
		fput(file);
	NL_SET_ERR_MSG_ATTR(info->extack, attr, "not a descriptor from perf_event_open");
	return NULL;
}

static u32 get_u32_or(const struct nlattr *attr, u32 fallback)
{
	return attr ? nla_get_u32(attr) : fallback;
}

static int parse_filter_file(struct genl_info *info, int fd, struct path *path)
{
	struct file *file = fget(fd);
	bool regular = file && S_ISREG(file_inode(file)->i_mode);

	if (regular) {
		*path = file->f_path;
		path_get(path);
	}
	if (file)
		fput(file);
	return regular ? 0 : refuse(info, -EBADF, "a filter's file must be a regular one");
}

static int parse_filter(struct genl_info *info, const struct nlattr *nest,
			struct auxtap_template *template)
{
	struct nlattr *attrs[AUXTAP_A_FILTER_MAX + 1];
	struct perf_addr_filter *filter;
	int err = nla_parse_nested(attrs, AUXTAP_A_FILTER_MAX, nest, filter_policy, info->extack);

	if (err)
		return err;
	if (!attrs[AUXTAP_A_FILTER_START] || !attrs[AUXTAP_A_FILTER_SIZE] ||
	    !nla_get_u64(attrs[AUXTAP_A_FILTER_SIZE]))
		return refuse(info, -EINVAL, "a filter needs a start and a size");
	filter = kzalloc(sizeof(*filter), GFP_KERNEL_ACCOUNT);
	if (!filter)
		return -ENOMEM;
	list_add_tail(&filter->entry, &template->filters);
	filter->offset = nla_get_u64(attrs[AUXTAP_A_FILTER_START]);
	filter->size = nla_get_u64(attrs[AUXTAP_A_FILTER_SIZE]);
	filter->action = attrs[AUXTAP_A_FILTER_STOP] ? PERF_ADDR_FILTER_ACTION_STOP :
						       PERF_ADDR_FILTER_ACTION_FILTER;
	if (!attrs[AUXTAP_A_FILTER_FILE_FD])
		return 0;
	return parse_filter_file(info, nla_get_u32(attrs[AUXTAP_A_FILTER_FILE_FD]), &filter->path);
}

static int parse_filters(struct genl_info *info, const struct nlattr *nest,
			 struct auxtap_template *template, const struct pmu *pmu)
{
	const struct nlattr *attr;
	unsigned int count = 0;
	int left, err;

	nla_for_each_nested(attr, nest, left)
	{
		if (nla_type(attr) != AUXTAP_A_CHANNEL_FILTER)
			continue;
		if (++count > pmu->nr_addr_filters)
			return refuse(info, -EINVAL,
				      "more filters than the unit has address ranges");
		err = parse_filter(info, attr, template);
		if (err)
			return err;
	}
	if (count && pmu->addr_filters_validate(&template->filters))
		return refuse(
			info, -EINVAL,
			"the unit refuses these filters; CoreSight, for one, has no stop ranges");
	return 0;
}

static int parse_sink(struct genl_info *info, enum auxtap_sink sink, enum auxtap_layout layout,
		      struct auxtap_template *template, struct pmu *pmu)
{
	int err;

	if (sink == AUXTAP_SINK_PLAIN)
		return 0;
	if (sink == AUXTAP_SINK_SHARED && layout != AUXTAP_LAYOUT_PER_CPU)
		return refuse(info, -EINVAL, "a shared sink needs the per-CPU layout");
	err = auxtap_relay_adopt(template, pmu, sink);
	return err == -EINVAL ? refuse(info, err, "only CoreSight has such sinks") : err;
}

static int parse_template(struct genl_info *info, const struct nlattr *nest, struct nlattr **attrs,
			  enum auxtap_layout layout, struct auxtap_template *template)
{
	struct file *file = auxtap_get_perf_file(info, attrs[AUXTAP_A_CHANNEL_TEMPLATE_FD]);
	u32 sink = get_u32_or(attrs[AUXTAP_A_CHANNEL_SINK], AUXTAP_SINK_PLAIN);
	int err;

	if (!file)
		return -EBADF;
	err = auxtap_template_copy(template, file);
	if (err)
		GENL_SET_ERR_MSG(info, "a template must not set inherit, enable_on_exec, "
				       "remove_on_exec, sigtrap or write_backward");
	if (!err)
		err = parse_filters(info, nest, template, auxtap_event_of(file)->pmu);
	if (!err)
		err = parse_sink(info, sink, layout, template, auxtap_event_of(file)->pmu);
	fput(file);
	return err;
}

static void parse_cpus(const struct nlattr *attr, struct cpumask *cpus)
{
	if (attr)
		bitmap_from_arr32(cpumask_bits(cpus), nla_data(attr),
				  min_t(u32, nla_len(attr) / sizeof(u32) * 32, nr_cpu_ids));
	else
		cpumask_copy(cpus, cpu_possible_mask);
}

static int parse_channel(struct genl_info *info, const struct nlattr *nest,
			 struct auxtap_config *config)
{
	struct nlattr *attrs[AUXTAP_A_CHANNEL_MAX + 1];
	struct auxtap_channel *channel;
	struct auxtap_ring_sizes *sizes;
	int err;

	if (config->nr_channels == AUXTAP_MAX_CHANNELS)
		return refuse(info, -EINVAL, "too many channels");
	err = nla_parse_nested(attrs, AUXTAP_A_CHANNEL_MAX, nest, auxtap_channel_policy,
			       info->extack);
	if (err)
		return err;
	if (!attrs[AUXTAP_A_CHANNEL_TEMPLATE_FD] || !attrs[AUXTAP_A_CHANNEL_DATA_PAGES])
		return refuse(info, -EINVAL, "a channel needs a template and a data ring");

	channel = &config->channels[config->nr_channels++];
	INIT_LIST_HEAD(&channel->template.filters);
	INIT_LIST_HEAD(&channel->vacant);
	sizes = &channel->sizes;
	sizes->data_pages = nla_get_u32(attrs[AUXTAP_A_CHANNEL_DATA_PAGES]);
	sizes->aux_pages = get_u32_or(attrs[AUXTAP_A_CHANNEL_AUX_PAGES], 0);
	sizes->min_aux_pages = get_u32_or(attrs[AUXTAP_A_CHANNEL_MIN_AUX_PAGES], sizes->aux_pages);
	if (sizes->min_aux_pages > sizes->aux_pages)
		return refuse(info, -EINVAL, "the least AUX ring is larger than the usual one");
	channel->aux_wakeups = get_u32_or(attrs[AUXTAP_A_CHANNEL_AUX_WAKEUPS], AUXTAP_AUX_WAKEUPS);
	channel->stall_wakeups = get_u32_or(attrs[AUXTAP_A_CHANNEL_STALL_WAKEUPS], 0);
	channel->overwrite = nla_get_flag(attrs[AUXTAP_A_CHANNEL_OVERWRITE]);
	channel->pausable = nla_get_flag(attrs[AUXTAP_A_CHANNEL_PAUSABLE]);
	parse_cpus(attrs[AUXTAP_A_CHANNEL_CPUS], &channel->cpus);

	if (config->layout == AUXTAP_LAYOUT_PER_CPU) {
		channel->cpu_streams =
			kcalloc(nr_cpu_ids, sizeof(*channel->cpu_streams), GFP_KERNEL_ACCOUNT);
		if (!channel->cpu_streams)
			return -ENOMEM;
	} else if (attrs[AUXTAP_A_CHANNEL_CPUS]) {
		return refuse(info, -EINVAL, "only the per-CPU layout can be limited to some CPUs");
	}
	return parse_template(info, nest, attrs, config->layout, &channel->template);
}

int auxtap_config_parse(struct genl_info *info, struct auxtap_session *session)
{
	u32 timeout_ms = nla_get_u32(info->attrs[AUXTAP_A_HOLD_TIMEOUT_MS]);
	struct auxtap_config *config = &session->config;
	const struct nlattr *attr;
	int left;

	if (timeout_ms > AUXTAP_MAX_HOLD_TIMEOUT_MS)
		return refuse(info, -EINVAL, "the hold timeout is too long");
	config->hold_timeout = msecs_to_jiffies(timeout_ms);
	config->layout = nla_get_u32(info->attrs[AUXTAP_A_LAYOUT]);
	config->inherit = !nla_get_flag(info->attrs[AUXTAP_A_NO_INHERIT]);
	session->budget.limit = nla_get_u64(info->attrs[AUXTAP_A_MEMORY_LIMIT]) >> PAGE_SHIFT;

	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, left) {
		int err =
			nla_type(attr) == AUXTAP_A_CHANNEL ? parse_channel(info, attr, config) : 0;

		if (err)
			return err;
	}
	return 0;
}

void auxtap_config_free(struct auxtap_config *config)
{
	for (unsigned int i = 0; i < config->nr_channels; i++) {
		kfree(config->channels[i].cpu_streams);
		auxtap_filters_free(&config->channels[i].template.filters);
	}
}
