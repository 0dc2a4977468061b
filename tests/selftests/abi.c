// SPDX-License-Identifier: GPL-2.0
/* The module's ABI and its access rules, with dummy events, so on any machine. */
#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "capture/event.h"
#include "capture/module.h"
#include "ktap.h"
#include "perfdata/write_record.h"

#define NOBODY	 65534
#define MESSAGES 1024

static struct module module;
static struct module_config config;
static struct error err;
static int device;
static u32 session;

static struct auxtap_message messages[MESSAGES];
static struct auxtap_serve call;

/* The module must say why, and not leave it to strerror(). */
#define EXPECT_REFUSAL(request, error, words)       \
	do {                                        \
		EXPECT_EQ(request, -(error));       \
		EXPECT(strstr(err.message, words)); \
	} while (0)

static int open_dummy(pid_t pid, int cpu)
{
	struct perf_event_attr attr = event_dummy_attr();
	int fd;

	attr.task = 1;
	attr.sample_id_all = 1;
	attr.sample_type = RECORD_SAMPLE_TYPE;
	attr.watermark = 1;
	attr.wakeup_watermark = 1;
	fd = event_open(&attr, pid, cpu);
	EXPECT(fd >= 0);
	return fd;
}

static void prepare(void)
{
	EXPECT_EQ(module_connect(&module, &err), 0);
	device = module_open_device(&err);
	EXPECT(device >= 0);
	config = (struct module_config){
		.memory_limit = 1 << 20,
		.hold_timeout_ms = AUXTAP_MAX_HOLD_TIMEOUT_MS,
		.channel_count = 1,
		.channels[0] = { .template_fd = open_dummy(0, -1), .data_pages = 1 },
	};
}

static int create(void)
{
	return module_create(&module, device, &config, &session, &err);
}

static void prepare_session(void)
{
	prepare();
	EXPECT_EQ(create(), 0);
}

static int attach(enum auxtap_target target, int proof)
{
	return module_attach(&module, session, target, proof, -1, &err);
}

static int control(enum auxtap_command command)
{
	return module_control(&module, session, command, &err);
}

static u64 statistic(enum auxtap_stat stat)
{
	struct module_session found;

	EXPECT_EQ(module_get(&module, session, &found, &err), 0);
	return found.stats[stat];
}

static bool is_listed(void)
{
	module_session_vec sessions = {};
	bool listed = false;

	EXPECT_EQ(module_list(&module, &sessions, &err), 0);
	vec_for_each(found, &sessions)
		listed |= found->id == session;
	vec_free(&sessions);
	return listed;
}

static int serve_with(struct auxtap_serve changes)
{
	call = changes;
	call.messages = call.messages ?: (uintptr_t)messages;
	call.max_messages = call.max_messages ?: MESSAGES;
	return ioctl(device, AUXTAP_IOC_SERVE, &call) ? -errno : 0;
}

static void serve(void)
{
	EXPECT_EQ(serve_with((struct auxtap_serve){}), 0);
}

static const struct auxtap_message *find_message(enum auxtap_message_type type)
{
	for (u32 i = 0; i < call.nr_messages; i++)
		if (messages[i].type == type)
			return &messages[i];
	return NULL;
}

static struct auxtap_message expect_message(enum auxtap_message_type type)
{
	const struct auxtap_message *message = find_message(type);

	EXPECT(message);
	return *message;
}

/* A process that forks for each byte that it is sent. It sends back the child's ID. */
struct breeder {
	pid_t pid;
	int socket;
	volatile int *children_run;
};

static struct breeder start_breeder(void)
{
	struct breeder breeder = { .children_run = mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE,
							MAP_SHARED | MAP_ANONYMOUS, -1, 0) };
	int ends[2];
	char order;

	EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	breeder.socket = ends[0];
	breeder.pid = fork();
	if (breeder.pid)
		return breeder;

	close(device);
	signal(SIGCHLD, SIG_IGN);
	while (read(ends[1], &order, 1) == 1) {
		pid_t child = fork();

		if (!child) {
			++*breeder.children_run;
			_exit(0);
		}
		send(ends[1], &child, sizeof(child), 0);
	}
	_exit(0);
}

static struct breeder follow_breeder(void)
{
	struct breeder breeder = start_breeder();

	EXPECT_EQ(create(), 0);
	EXPECT_EQ(attach(AUXTAP_TARGET_PROCESS, open_dummy(breeder.pid, -1)), 0);
	EXPECT_EQ(control(AUXTAP_CMD_START), 0);
	serve();
	return breeder;
}

static pid_t breed(const struct breeder *breeder)
{
	pid_t child;

	EXPECT_EQ(write(breeder->socket, "", 1), 1);
	EXPECT_EQ(read(breeder->socket, &child, sizeof(child)), sizeof(child));
	return child;
}

static void await_exit(pid_t pid)
{
	while (!kill(pid, 0))
		usleep(1000);
}

static void await_hold(pid_t pid)
{
	for (;; usleep(1000)) {
		__autofree char *status = system_read_line("/proc/%d/stat", pid);

		EXPECT(status);
		if (strrchr(status, ')')[2] == 'I')
			return;
	}
}

static void forged_templates_are_refused(void)
{
	int forgeries[] = { open("/dev/null", O_RDWR), eventfd(0, 0),
			    memfd_create("[perf_event]", 0), INT32_MAX };

	prepare();
	for (size_t i = 0; i < ARRAY_SIZE(forgeries); i++) {
		config.channels[0].template_fd = forgeries[i];
		EXPECT_REFUSAL(create(), EBADF, "perf_event_open");
	}
}

static void bad_configurations_are_refused(void)
{
	struct perf_event_attr inheriting = event_dummy_attr();
	struct module_channel *channel = &config.channels[0], good;

	prepare();
	good = *channel;
	channel->data_pages = 3;
	EXPECT_REFUSAL(create(), EINVAL, "power of two");
	*channel = good;
	channel->min_aux_pages = 8;
	EXPECT_REFUSAL(create(), EINVAL, "least AUX ring");
	*channel = good;
	inheriting.inherit = 1;
	channel->template_fd = event_open(&inheriting, 0, -1);
	EXPECT_REFUSAL(create(), EINVAL, "inherit");
	*channel = good;

	EXPECT_REFUSAL(module_create(&module, good.template_fd, &config, &session, &err), EBADF,
		       "/dev/auxtap");
	config.hold_timeout_ms++;
	EXPECT_REFUSAL(create(), EINVAL, "timeout");
	config.hold_timeout_ms--;
	config.channel_count = 0;
	EXPECT_REFUSAL(create(), EINVAL, "missing");
	config.channel_count = 1;
	EXPECT_EQ(create(), 0);
	EXPECT_REFUSAL(create(), EBUSY, "already");
}

static void bad_filters_and_sinks_are_refused(void)
{
	struct module_channel *channel = &config.channels[0];

	prepare();
	channel->sink = AUXTAP_SINK_SHARED;
	EXPECT_REFUSAL(create(), EINVAL, "per-CPU");
	channel->sink = AUXTAP_SINK_STOPPING;
	EXPECT_REFUSAL(create(), EINVAL, "CoreSight");
	channel->sink = AUXTAP_SINK_PLAIN;
	vec_push(&channel->filters, (struct module_filter){ .size = 1, .file = -1 });
	EXPECT_REFUSAL(create(), EINVAL, "address ranges");
}

static void unknown_attributes_are_refused(void)
{
	struct nlmsghdr *request;

	prepare_session();
	request = module_request(&module, AUXTAP_CMD_START);
	mnl_attr_put_u32(request, AUXTAP_A_SESSION, session);
	mnl_attr_put_u32(request, AUXTAP_A_MAX + 1, 0);
	EXPECT_REFUSAL(module_send(&module, NULL, NULL, &err), EINVAL, "attribute");
}

static void a_proof_must_fit_its_target(void)
{
	struct breeder breeder;
	int proof;

	prepare_session();
	breeder = start_breeder();
	proof = open_dummy(breeder.pid, -1);
	EXPECT_REFUSAL(attach(AUXTAP_TARGET_PROCESS, eventfd(0, 0)), EBADF, "perf_event_open");
	EXPECT_REFUSAL(attach(AUXTAP_TARGET_PROCESS, open_dummy(-1, 0)), EINVAL, "on the target");
	EXPECT_REFUSAL(attach(AUXTAP_TARGET_CGROUP, proof), EINVAL, "CPU-wide");
	EXPECT_REFUSAL(attach(AUXTAP_TARGET_SYSTEM, open_dummy(-1, 0)), EINVAL, "per-CPU");
	EXPECT_REFUSAL(attach(AUXTAP_TARGET_THREAD, open_dummy(0, -1)), EINVAL, "own server");

	kill(breeder.pid, SIGKILL);
	waitpid(breeder.pid, NULL, 0);
	EXPECT_REFUSAL(attach(AUXTAP_TARGET_PROCESS, proof), ESRCH, "gone");
}

static void bad_rounds_are_refused(void)
{
	struct auxtap_ack ack = {};

	prepare();
	EXPECT_EQ(serve_with((struct auxtap_serve){}), -ENXIO);
	follow_breeder();
	ack.stream = expect_message(AUXTAP_MSG_STREAM_NEW).stream;
	EXPECT_EQ(serve_with((struct auxtap_serve){ .acks = (uintptr_t)&ack, .nr_acks = 1 }),
		  -EINVAL);
	EXPECT_EQ(serve_with((struct auxtap_serve){ .acks = 1, .nr_acks = 1 }), -EFAULT);
	EXPECT_EQ(serve_with((struct auxtap_serve){ .flags = 1 }), -EINVAL);
	EXPECT_EQ(serve_with((struct auxtap_serve){ .max_messages = AUXTAP_SERVE_HEADROOM }),
		  -ENOBUFS);
	EXPECT_EQ(control(AUXTAP_CMD_SNAPSHOT), 0);
	EXPECT_EQ(serve_with((struct auxtap_serve){ .messages = 1 }), -EFAULT);
}

static void *try_to_serve(void *unused)
{
	EXPECT_EQ(serve_with((struct auxtap_serve){}), -EPERM);
	EXPECT_REFUSAL(attach(AUXTAP_TARGET_CGROUP, open_dummy(-1, 0)), EPERM, "only the thread");
	EXPECT_EQ(control(AUXTAP_CMD_START), 0);
	return NULL;
}

static void run_in_thread(void *(*run)(void *))
{
	pthread_t thread;

	EXPECT_EQ(pthread_create(&thread, NULL, run, NULL), 0);
	pthread_join(thread, NULL);
}

static void only_the_server_serves(void)
{
	prepare_session();
	run_in_thread(try_to_serve);
}

static void expect_notification(struct module *listener, enum auxtap_state state)
{
	struct module_session changed;

	do {
		EXPECT(mnl_socket_recvfrom(listener->socket, listener->buffer, 4096) > 0);
		module_parse_session((struct nlmsghdr *)listener->buffer, &changed);
	} while (changed.id != session);
	EXPECT_EQ(changed.state, state);
}

static void changes_are_announced(void)
{
	struct module listener;

	EXPECT_EQ(module_connect(&listener, &err), 0);
	EXPECT_EQ(mnl_socket_setsockopt(listener.socket, NETLINK_ADD_MEMBERSHIP,
					&listener.events_group, sizeof(u32)),
		  0);
	prepare_session();
	expect_notification(&listener, AUXTAP_STATE_PAUSED);
	EXPECT_EQ(control(AUXTAP_CMD_START), 0);
	expect_notification(&listener, AUXTAP_STATE_RUNNING);
	EXPECT_EQ(control(AUXTAP_CMD_STOP), 0);
	expect_notification(&listener, AUXTAP_STATE_STOPPED);
	EXPECT_REFUSAL(control(AUXTAP_CMD_START), ESRCH, "stopped");
	serve();
	EXPECT_EQ(call.nr_messages, 2);
	EXPECT_EQ(call.flags, AUXTAP_SERVE_FINISHED);
}

static void a_deaf_server_can_still_be_stopped(void)
{
	int ret = 0;

	prepare_session();
	for (int i = 0; i < 1000 && !ret; i++)
		ret = control(AUXTAP_CMD_SNAPSHOT);
	EXPECT_REFUSAL(ret, EAGAIN, "not responding");
	EXPECT_EQ(control(AUXTAP_CMD_STOP), 0);
}

static void a_child_waits_for_its_stream(void)
{
	const struct perf_event_mmap_page *control_page;
	const struct perf_event_header *record;
	struct breeder breeder;
	u64 template_id;
	pid_t child;

	prepare();
	EXPECT_EQ(ioctl(config.channels[0].template_fd, PERF_EVENT_IOC_ID, &template_id), 0);
	breeder = follow_breeder();
	EXPECT(expect_message(AUXTAP_MSG_THREAD).flags & AUXTAP_MSG_F_UNANNOUNCED);
	control_page = (void *)(uintptr_t)expect_message(AUXTAP_MSG_STREAM_NEW).rings.data_address;

	child = breed(&breeder);
	await_hold(child);
	EXPECT_EQ(*breeder.children_run, 0);
	EXPECT_EQ(poll(&(struct pollfd){ device, POLLIN }, 1, -1), 1);
	serve();
	EXPECT_EQ(expect_message(AUXTAP_MSG_STREAM_NEW).tid, child);
	EXPECT_EQ(expect_message(AUXTAP_MSG_THREAD).flags, 0);
	await_exit(child);
	EXPECT_EQ(*breeder.children_run, 1);
	EXPECT_EQ(statistic(AUXTAP_STAT_THREADS_TRACED), 2);

	record = (const void *)((const u8 *)control_page + control_page->data_offset);
	EXPECT_EQ(record->type, PERF_RECORD_FORK);
	EXPECT_EQ(control_page->data_head, record->size);
	EXPECT_EQ(((const struct record_trailer *)((const u8 *)record + record->size) - 1)->id,
		  template_id);
}

static int acknowledge(u32 stream, u32 flags)
{
	struct auxtap_ack ack = { stream, flags };

	return serve_with((struct auxtap_serve){ .acks = (uintptr_t)&ack, .nr_acks = 1 });
}

static const struct auxtap_message *find_report(u32 stream)
{
	for (u32 i = 0; i < call.nr_messages; i++)
		if (messages[i].type == AUXTAP_MSG_STREAM_READY && messages[i].stream == stream)
			return &messages[i];
	return NULL;
}

/* Serves a new child from its birth to its stream's last report. Returns its STREAM_NEW. */
static struct auxtap_message see_child_through(const struct breeder *breeder)
{
	const struct auxtap_message *report;
	pid_t child = breed(breeder);
	struct auxtap_message born;

	await_hold(child);
	serve();
	born = expect_message(AUXTAP_MSG_STREAM_NEW);
	EXPECT_EQ(born.tid, child);
	while (!(report = find_report(born.stream)) || !report->flags) {
		if (report) {
			EXPECT_EQ(acknowledge(born.stream, 0), 0);
		} else {
			poll(&(struct pollfd){ device, POLLIN }, 1, -1);
			serve();
		}
	}
	EXPECT_EQ(report->flags, AUXTAP_MSG_F_LAST | AUXTAP_MSG_F_REUSABLE);
	return born;
}

static void kept_rings_go_to_the_next_thread(void)
{
	const struct perf_event_mmap_page *control_page;
	struct auxtap_message first, second;
	struct breeder breeder;
	u64 head;

	prepare();
	breeder = follow_breeder();
	EXPECT_EQ(acknowledge(expect_message(AUXTAP_MSG_STREAM_NEW).stream, AUXTAP_ACK_F_KEEP),
		  -EINVAL);
	first = see_child_through(&breeder);
	control_page = (void *)(uintptr_t)first.rings.data_address;
	head = control_page->data_head;
	EXPECT(head);
	EXPECT_EQ(acknowledge(first.stream, AUXTAP_ACK_F_KEEP), 0);

	second = see_child_through(&breeder);
	EXPECT_EQ(second.stream, first.stream);
	EXPECT_EQ(second.rings.data_address, first.rings.data_address);
	EXPECT_EQ(control_page->data_head, 2 * head);
	EXPECT_EQ(acknowledge(first.stream, AUXTAP_ACK_F_KEEP), 0);
	EXPECT_EQ(statistic(AUXTAP_STAT_STREAMS), 2);
	EXPECT_EQ(acknowledge(first.stream, 0), 0);
	EXPECT_EQ(statistic(AUXTAP_STAT_STREAMS), 1);
	EXPECT_EQ(statistic(AUXTAP_STAT_EVENTS), 1);
}

static void a_trigger_needs_a_followed_process_and_a_user_address(void)
{
	struct breeder breeder;

	prepare();
	breeder = follow_breeder();
	EXPECT_REFUSAL(module_set_trigger(&module, session, getpid(), 4096, &err), ESRCH, "follow");
	EXPECT_REFUSAL(module_set_trigger(&module, session, breeder.pid, -4096, &err), EINVAL,
		       "user address");
	EXPECT_EQ(module_set_trigger(&module, session, breeder.pid, 4096, &err), 0);
}

static pid_t get_held_child(struct breeder *breeder)
{
	pid_t child;

	prepare();
	*breeder = follow_breeder();
	child = breed(breeder);
	await_hold(child);
	return child;
}

static void a_held_thread_can_be_killed(void)
{
	struct breeder breeder;
	pid_t child = get_held_child(&breeder);

	kill(child, SIGKILL);
	await_exit(child);
	EXPECT_EQ(statistic(AUXTAP_STAT_HOLD_TIMEOUTS), 0);
	serve();
	EXPECT_EQ(statistic(AUXTAP_STAT_THREADS_UNTRACED), 0);
}

static void a_parent_waits_behind_too_many_children(void)
{
	struct breeder breeder;
	char orders[100] = {};

	prepare();
	breeder = follow_breeder();
	EXPECT_EQ(write(breeder.socket, orders, sizeof(orders)), sizeof(orders));
	await_hold(breeder.pid);
	EXPECT(statistic(AUXTAP_STAT_THREADS) < sizeof(orders));
	while (!statistic(AUXTAP_STAT_STALLS))
		serve();
}

static void only_one_hold_waits_for_an_absent_server(void)
{
	struct breeder breeder;

	prepare();
	config.hold_timeout_ms = 50;
	breeder = follow_breeder();
	for (int i = 0; i < 5; i++)
		await_exit(breed(&breeder));
	EXPECT_EQ(*breeder.children_run, 5);
	EXPECT_EQ(statistic(AUXTAP_STAT_HOLD_TIMEOUTS), 1);
	EXPECT_EQ(statistic(AUXTAP_STAT_THREADS_UNTRACED), 5);
}

static void the_memory_limit_holds(void)
{
	struct breeder breeder;
	pid_t child;

	prepare();
	config.memory_limit = 3 * sysconf(_SC_PAGESIZE);
	breeder = follow_breeder();
	child = breed(&breeder);
	serve();
	EXPECT_EQ(expect_message(AUXTAP_MSG_UNTRACED).failure.cause, AUXTAP_FAILURE_MEMORY);
	EXPECT_EQ(statistic(AUXTAP_STAT_RING_BYTES), 2 * sysconf(_SC_PAGESIZE));
	await_exit(child);
}

static void closing_ends_the_session_and_its_holds(void)
{
	struct breeder breeder;
	pid_t child = get_held_child(&breeder);

	EXPECT(is_listed());
	close(device);
	EXPECT(!is_listed());
	await_exit(child);
	EXPECT_EQ(*breeder.children_run, 1);
}

static void *create_and_exit(void *unused)
{
	prepare_session();
	EXPECT(is_listed());
	return NULL;
}

static void the_servers_exit_ends_the_session(void)
{
	run_in_thread(create_and_exit);
	while (is_listed())
		usleep(1000);
}

static void the_servers_exec_ends_the_session(void)
{
	int ends[2];

	EXPECT_EQ(pipe(ends), 0);
	if (!fork()) {
		prepare_session();
		fcntl(device, F_SETFD, 0);
		EXPECT_EQ(write(ends[1], &session, sizeof(session)), sizeof(session));
		execlp("sleep", "sleep", "1000", NULL);
		abort();
	}
	EXPECT_EQ(read(ends[0], &session, sizeof(session)), sizeof(session));
	EXPECT_EQ(module_connect(&module, &err), 0);
	while (is_listed())
		usleep(1000);
	EXPECT_EQ(waitpid(-1, NULL, WNOHANG), 0);
}

static void become_nobody_with(u64 capabilities)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[] = { { capabilities, capabilities },
						 { capabilities >> 32, capabilities >> 32 } };

	EXPECT_EQ(prctl(PR_SET_KEEPCAPS, 1), 0);
	EXPECT_EQ(setresuid(NOBODY, NOBODY, NOBODY), 0);
	EXPECT_EQ(syscall(SYS_capset, &header, sets), 0);
}

/* Even with a socket, a device and a template that root has opened. */
static void expect_no_access(void)
{
	module_session_vec sessions = {};

	EXPECT_EQ(module_open_device(&err), -EPERM);
	EXPECT_REFUSAL(control(AUXTAP_CMD_STOP), EPERM, "CAP_PERFMON");
	EXPECT_REFUSAL(module_list(&module, &sessions, &err), EPERM, "CAP_PERFMON");
	EXPECT_REFUSAL(create(), EPERM, "CAP_PERFMON");
	EXPECT_EQ(module_connect(&module, &err), 0);
}

static void a_plain_user_has_no_access(void)
{
	prepare_session();
	become_nobody_with(BIT(CAP_NET_ADMIN));
	expect_no_access();
}

static void root_of_a_user_namespace_has_no_access(void)
{
	prepare_session();
	if (unshare(CLONE_NEWUSER))
		exit(KSFT_SKIP);
	expect_no_access();
}

static void others_sessions_are_invisible(void)
{
	prepare_session();
	become_nobody_with(BIT(CAP_PERFMON));
	EXPECT(!is_listed());
	EXPECT_REFUSAL(control(AUXTAP_CMD_STOP), ENOENT, "no such session");

	device = module_open_device(&err);
	EXPECT_EQ(create(), 0);
	EXPECT(is_listed());
}

int main(void)
{
	static const struct test tests[] = {
		TEST(forged_templates_are_refused),
		TEST(bad_configurations_are_refused),
		TEST(bad_filters_and_sinks_are_refused),
		TEST(unknown_attributes_are_refused),
		TEST(a_proof_must_fit_its_target),
		TEST(bad_rounds_are_refused),
		TEST(only_the_server_serves),
		TEST(changes_are_announced),
		TEST(a_deaf_server_can_still_be_stopped),
		TEST(a_child_waits_for_its_stream),
		TEST(kept_rings_go_to_the_next_thread),
		TEST(a_trigger_needs_a_followed_process_and_a_user_address),
		TEST(a_held_thread_can_be_killed),
		TEST(a_parent_waits_behind_too_many_children),
		TEST(only_one_hold_waits_for_an_absent_server),
		TEST(the_memory_limit_holds),
		TEST(closing_ends_the_session_and_its_holds),
		TEST(the_servers_exit_ends_the_session),
		TEST(the_servers_exec_ends_the_session),
		TEST(a_plain_user_has_no_access),
		TEST(root_of_a_user_namespace_has_no_access),
		TEST(others_sessions_are_invisible),
	};

	if (geteuid() || access("/sys/module/auxtap", F_OK)) {
		puts("KTAP version 1\n1..0 # SKIP needs root and the auxtap module");
		return KSFT_SKIP;
	}
	return run_tests(tests, ARRAY_SIZE(tests));
}
