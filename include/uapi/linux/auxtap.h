/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * auxtap gives every thread of a target its own perf events, from the thread's first user
 * instruction, and hands their rings to one client that holds no descriptor for any of them.
 *
 * Terms
 * =====
 * session  One trace. It belongs to an open /dev/auxtap and ends when that is closed.
 * server   The thread that created the session. Only it may attach targets and call
 *          AUXTAP_IOC_SERVE. Events and rings are made inside that call, so they use its pid
 *          namespace, its limits and its address space. The session ends if it exits or execs.
 * channel  A kind of event that each thread gets: side-band records, trace, samples.
 * stream   The rings of one channel for one thread or one CPU. They are ordinary perf rings: see
 *          perf_event_open(2). Every record carries the ID of its channel's template.
 * hold     A thread waiting, on its way to user mode, for the server. It is killable, and lasts
 *          AUXTAP_A_HOLD_TIMEOUT_MS at most. After a timeout nobody is held until the server
 *          calls again. Threads are held at birth, after exec, at the trigger, and for stalls.
 *
 * A client's steps
 * ================
 * 1. Open /dev/auxtap. For each channel, open a *template* with perf_event_open(2): a disabled
 *    event on the client itself, with the wanted attributes.
 * 2. Send AUXTAP_CMD_CREATE. Close the templates, since trace units allow one user at a time.
 * 3. For each target, open a *proof* (a dummy event on it), send AUXTAP_CMD_ATTACH, and close it.
 * 4. Call AUXTAP_IOC_SERVE until it clears AUXTAP_SERVE_ATTACHING; send AUXTAP_CMD_START.
 * 5. Repeat: poll(2) the device, call AUXTAP_IOC_SERVE, act on its messages.
 * 6. Send AUXTAP_CMD_STOP, serve until AUXTAP_SERVE_FINISHED, and close the device.
 *
 * Templates and proofs put every question of permission to perf_event_open(2). On top of that,
 * opening the device and all commands but AUXTAP_CMD_GET_CAPS need CAP_PERFMON or CAP_SYS_ADMIN
 * in the initial user namespace. Other users' sessions are invisible without CAP_SYS_ADMIN.
 *
 * Netlink errors
 * ==============
 * Each comes with an extended-ack message.
 * EPERM   a capability is missing, or only the server may do this
 * ENOENT  no such session
 * EBADF   a descriptor is not what the attribute asks for
 * EBUSY   the device already has a session
 * ESRCH   the target has gone, or the session has stopped
 * EINVAL  an attribute is missing, unknown, out of range, or at odds with another
 */
#ifndef _UAPI_LINUX_AUXTAP_H
#define _UAPI_LINUX_AUXTAP_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define AUXTAP_DEVICE_NAME  "auxtap"
#define AUXTAP_GENL_NAME    "auxtap"
#define AUXTAP_MCGRP_EVENTS "sessions"

/* Changes only when an older client would break. New commands, attributes and messages do not. */
#define AUXTAP_ABI_VERSION 1

/* An AUX ring wakes the server this often in one turn, and needs a page for each time. */
#define AUXTAP_AUX_WAKEUPS 8

#define AUXTAP_MAX_CHANNELS	   16
#define AUXTAP_MAX_RING_PAGES	   (1 << 18)
#define AUXTAP_MAX_HOLD_TIMEOUT_MS 60000

/**
 * enum auxtap_command - generic netlink commands; attribute names omit AUXTAP_A_
 * @AUXTAP_CMD_UNSPEC: unused
 * @AUXTAP_CMD_GET_CAPS: Replies with ABI_VERSION, MAX_CHANNELS and FEATURES.
 * @AUXTAP_CMD_CREATE: Takes DEVICE_FD, LAYOUT, MEMORY_LIMIT, HOLD_TIMEOUT_MS, one CHANNEL for each
 *	channel, and optionally NO_INHERIT. Makes a paused session, and replies as GET does.
 * @AUXTAP_CMD_ATTACH: Server only. Takes SESSION, TARGET, PROOF_FD and, for a cgroup, CGROUP_FD.
 *	Threads, processes and commands add up; a cgroup or the system is the only target.
 * @AUXTAP_CMD_START: Takes SESSION. Starts or resumes its pausable channels.
 * @AUXTAP_CMD_PAUSE: Takes SESSION. On return those channels are off and their ring heads final.
 *	Threads are still followed.
 * @AUXTAP_CMD_STOP: Takes SESSION. Turns all events off, for good, and lets all threads go.
 * @AUXTAP_CMD_SNAPSHOT: Takes SESSION. Sends its server AUXTAP_MSG_SNAPSHOT.
 * @AUXTAP_CMD_SET_TRIGGER: Server only. Takes SESSION, PID and ADDRESS. The first thread of that
 *	process, or of one that it forks, to execute that address causes AUXTAP_MSG_TRIGGER. This
 *	uses a hardware breakpoint. Exec clears it.
 * @AUXTAP_CMD_GET: Takes SESSION, or dumps all. Replies with SESSION, STATE, LAYOUT, UID, PID (the
 *	server's process; 0 if outside the caller's namespace) and STATS.
 * @AUXTAP_CMD_CHANGED: Sent to AUXTAP_MCGRP_EVENTS, in the network namespace of the session's
 *	creator, when a session is made or changes state. Has SESSION and STATE.
 */
enum auxtap_command {
	AUXTAP_CMD_UNSPEC,
	AUXTAP_CMD_GET_CAPS,
	AUXTAP_CMD_CREATE,
	AUXTAP_CMD_ATTACH,
	AUXTAP_CMD_START,
	AUXTAP_CMD_PAUSE,
	AUXTAP_CMD_STOP,
	AUXTAP_CMD_SNAPSHOT,
	AUXTAP_CMD_SET_TRIGGER,
	AUXTAP_CMD_GET,
	AUXTAP_CMD_CHANGED,
};

enum auxtap_attribute {
	AUXTAP_A_UNSPEC,
	AUXTAP_A_PAD,
	AUXTAP_A_ABI_VERSION,	  /* u32 */
	AUXTAP_A_MAX_CHANNELS,	  /* u32 */
	AUXTAP_A_FEATURES,	  /* u32: AUXTAP_FEATURE_* */
	AUXTAP_A_SESSION,	  /* u32 */
	AUXTAP_A_DEVICE_FD,	  /* u32 */
	AUXTAP_A_LAYOUT,	  /* u32: enum auxtap_layout */
	AUXTAP_A_MEMORY_LIMIT,	  /* u64: bytes, for all rings together */
	AUXTAP_A_HOLD_TIMEOUT_MS, /* u32 */
	AUXTAP_A_NO_INHERIT,	  /* flag: do not follow what the targets create */
	AUXTAP_A_CHANNEL,	  /* nest of AUXTAP_A_CHANNEL_*; repeated, numbered from 0 */
	AUXTAP_A_TARGET,	  /* u32: enum auxtap_target */
	AUXTAP_A_PROOF_FD,	  /* u32 */
	AUXTAP_A_CGROUP_FD,	  /* u32: a directory of the version 2 hierarchy */
	AUXTAP_A_PID,		  /* u32 */
	AUXTAP_A_ADDRESS,	  /* u64 */
	AUXTAP_A_STATE,		  /* u32: enum auxtap_state */
	AUXTAP_A_UID,		  /* u32 */
	AUXTAP_A_STATS,		  /* nest of u64, typed by enum auxtap_stat */
	__AUXTAP_A_COUNT
};

#define AUXTAP_A_MAX (__AUXTAP_A_COUNT - 1)

#define AUXTAP_FEATURE_CGROUP  (1 << 0)
#define AUXTAP_FEATURE_TRIGGER (1 << 1)

/**
 * enum auxtap_channel_attribute - one channel; all but the first two are optional
 * @AUXTAP_A_CHANNEL_UNSPEC: unused
 * @AUXTAP_A_CHANNEL_TEMPLATE_FD: u32. It must not set inherit, enable_on_exec, remove_on_exec,
 *	sigtrap or write_backward. Its aux_watermark is replaced, to suit each AUX ring.
 * @AUXTAP_A_CHANNEL_DATA_PAGES: u32, a power of two.
 * @AUXTAP_A_CHANNEL_AUX_PAGES: u32, a power of two, AUXTAP_AUX_WAKEUPS or more.
 * @AUXTAP_A_CHANNEL_MIN_AUX_PAGES: u32, likewise. As the memory limit nears, new AUX rings shrink
 *	to this. By default they do not shrink.
 * @AUXTAP_A_CHANNEL_OVERWRITE: flag. The AUX ring is read-only and keeps the newest trace.
 * @AUXTAP_A_CHANNEL_PAUSABLE: flag. The channel is on only while the session runs, and, for
 *	AUXTAP_TARGET_COMMAND, after the exec. Other channels are on from the start.
 * @AUXTAP_A_CHANNEL_STALL_WAKEUPS: u32. Once a stream has had this many wake-ups that the server
 *	has not acknowledged, the threads that write to it are held. Absent or 0: never.
 * @AUXTAP_A_CHANNEL_CPUS: array of u32, a bitmap. Limits the per-CPU layout to these CPUs.
 * @AUXTAP_A_CHANNEL_FILTER: nest of AUXTAP_A_FILTER_*; repeated, once for each address range.
 * @AUXTAP_A_CHANNEL_AUX_WAKEUPS: u32, from 1 to AUXTAP_AUX_WAKEUPS, which is the default. How many
 *	wake-ups one turn of the AUX ring gives.
 * @AUXTAP_A_CHANNEL_SINK: u32, enum auxtap_sink.
 * @__AUXTAP_A_CHANNEL_COUNT: the number of attributes
 */
enum auxtap_channel_attribute {
	AUXTAP_A_CHANNEL_UNSPEC,
	AUXTAP_A_CHANNEL_TEMPLATE_FD,
	AUXTAP_A_CHANNEL_DATA_PAGES,
	AUXTAP_A_CHANNEL_AUX_PAGES,
	AUXTAP_A_CHANNEL_MIN_AUX_PAGES,
	AUXTAP_A_CHANNEL_OVERWRITE,
	AUXTAP_A_CHANNEL_PAUSABLE,
	AUXTAP_A_CHANNEL_STALL_WAKEUPS,
	AUXTAP_A_CHANNEL_CPUS,
	AUXTAP_A_CHANNEL_FILTER,
	AUXTAP_A_CHANNEL_AUX_WAKEUPS,
	AUXTAP_A_CHANNEL_SINK,
	__AUXTAP_A_CHANNEL_COUNT
};

#define AUXTAP_A_CHANNEL_MAX (__AUXTAP_A_CHANNEL_COUNT - 1)

/*
 * As for PERF_EVENT_IOC_SET_FILTER, but a file is named by a descriptor, which may then be closed.
 */
enum auxtap_filter_attribute {
	AUXTAP_A_FILTER_UNSPEC,
	AUXTAP_A_FILTER_START,	 /* u64: an offset in the file, or else a kernel address */
	AUXTAP_A_FILTER_SIZE,	 /* u64 */
	AUXTAP_A_FILTER_FILE_FD, /* u32; optional, and not for AUXTAP_TARGET_SYSTEM */
	AUXTAP_A_FILTER_STOP, /* flag: tracing stops in this range, rather than being kept to it */
	__AUXTAP_A_FILTER_COUNT
};

#define AUXTAP_A_FILTER_MAX (__AUXTAP_A_FILTER_COUNT - 1)

/**
 * enum auxtap_sink - the care that a channel's trace needs on its way to memory
 * @AUXTAP_SINK_PLAIN: None. This is the default.
 * @AUXTAP_SINK_STOPPING: A CoreSight TRBE, which loses trace when it reaches a wake-up. It is
 *	restarted every few milliseconds, and then skips to the wake-up if that is near. Each such
 *	part of the AUX ring has a PERF_RECORD_AUX with AUXTAP_AUX_FLAG_SKIPPED, and holds no trace.
 * @AUXTAP_SINK_SHARED: A CoreSight ETR or ETF; per-CPU layout only. It is drained every few
 *	milliseconds, into the ring of any one of the CPUs that use it.
 */
enum auxtap_sink {
	AUXTAP_SINK_PLAIN,
	AUXTAP_SINK_STOPPING,
	AUXTAP_SINK_SHARED,
};

#define AUXTAP_AUX_FLAG_SKIPPED (1ULL << 63)

enum auxtap_layout {
	AUXTAP_LAYOUT_PER_THREAD,
	AUXTAP_LAYOUT_PER_CPU,
};

/*
 * The proof of the first three names the task. That of the last two is a CPU-wide event. Threads
 * that only share a process with a target get the channels that are not pausable, as they can map
 * code for it. They are not counted or announced.
 */
enum auxtap_target {
	AUXTAP_TARGET_THREAD,
	AUXTAP_TARGET_PROCESS,
	AUXTAP_TARGET_COMMAND, /* a thread that is about to exec the program to trace */
	AUXTAP_TARGET_CGROUP,  /* threads in it or below it, as they come and go */
	AUXTAP_TARGET_SYSTEM,  /* per-CPU layout only; nobody is followed or held */
};

enum auxtap_state {
	AUXTAP_STATE_PAUSED,
	AUXTAP_STATE_RUNNING,
	AUXTAP_STATE_STOPPED,
};

enum auxtap_stat {
	AUXTAP_STAT_PAD,
	AUXTAP_STAT_THREADS,	      /* now followed */
	AUXTAP_STAT_STREAMS,	      /* now mapped */
	AUXTAP_STAT_EVENTS,	      /* now open */
	AUXTAP_STAT_RING_BYTES,	      /* now mapped */
	AUXTAP_STAT_THREADS_TRACED,   /* this and the rest: since the session was made */
	AUXTAP_STAT_THREADS_UNTRACED, /* includes any for which no message could be kept */
	AUXTAP_STAT_STALLS,
	AUXTAP_STAT_STALL_NS,
	AUXTAP_STAT_HOLD_TIMEOUTS,
	AUXTAP_STAT_LOST_RECORDS, /* by events that have ended, whether or not a ring said so */
	__AUXTAP_STAT_COUNT
};

/**
 * enum auxtap_message_type - what AUXTAP_IOC_SERVE reports; skip types that you do not know
 * @AUXTAP_MSG_STREAM_NEW: Rings have been mapped. Sets @stream, @channel, @rings, and either @cpu
 *	or @pid and @tid. A stream's number is reused after its last acknowledgement. If the stream
 *	was vacant, its rings go on from their present heads.
 * @AUXTAP_MSG_STREAM_READY: @stream has had a wake-up. Drain it and acknowledge it; it is not
 *	reported again before that. With AUXTAP_MSG_F_LAST nothing more will be written: drain it,
 *	munmap(2) both rings, and then acknowledge it; or see AUXTAP_ACK_F_KEEP.
 * @AUXTAP_MSG_THREAD: Thread @tid of @pid has had its events since @time.
 * @AUXTAP_MSG_UNTRACED: Thread @tid of @pid lacks an event. Sets @failure.
 * @AUXTAP_MSG_STALL: Thread @tid of @pid was held from @time to @end: for a stream of
 *	@channel, or because it made threads faster than the server could equip them.
 * @AUXTAP_MSG_TRIGGER: Thread @tid of @pid reached the trigger. It is held until the next call.
 * @AUXTAP_MSG_STATE: The session entered @state at @time.
 * @AUXTAP_MSG_SNAPSHOT: Someone sent AUXTAP_CMD_SNAPSHOT.
 */
enum auxtap_message_type {
	AUXTAP_MSG_STREAM_NEW = 1,
	AUXTAP_MSG_STREAM_READY,
	AUXTAP_MSG_THREAD,
	AUXTAP_MSG_UNTRACED,
	AUXTAP_MSG_STALL,
	AUXTAP_MSG_TRIGGER,
	AUXTAP_MSG_STATE,
	AUXTAP_MSG_SNAPSHOT,
};

/* STREAM_READY: the stream has ended. */
#define AUXTAP_MSG_F_LAST (1 << 0)
/* THREAD, or STREAM_NEW of a CPU: it may have run untraced while the session was running. */
#define AUXTAP_MSG_F_LATE (1 << 1)
/* THREAD: side-band records do not tell its whole past. Read its name and mappings from /proc. */
#define AUXTAP_MSG_F_UNANNOUNCED (1 << 2)
/* STREAM_READY: its last acknowledgement may have AUXTAP_ACK_F_KEEP. */
#define AUXTAP_MSG_F_REUSABLE (1 << 3)

enum auxtap_failure_cause {
	AUXTAP_FAILURE_EVENT,	   /* an event could not be made; see @error */
	AUXTAP_FAILURE_RINGS,	   /* rings could not be mapped; see @error */
	AUXTAP_FAILURE_MEMORY,	   /* AUXTAP_A_MEMORY_LIMIT has been reached */
	AUXTAP_FAILURE_TOO_LATE,   /* it ran and exited before the server came */
	AUXTAP_FAILURE_PRIVILEGED, /* it exec'd a setuid or unreadable file, and is let go */
	AUXTAP_FAILURE_TRIGGER,	   /* it is traced, but has no breakpoint; see @error */
};

struct auxtap_rings {
	__u64 data_address; /* of the struct perf_event_mmap_page */
	__u64 data_length;  /* bytes, that page included */
	__u64 aux_address;  /* 0 if there is no AUX ring */
	__u64 aux_length;   /* bytes */
};

/* Process and thread IDs are those of the server's pid namespace. Times are the templates'. */
struct auxtap_message {
	__u16 type;    /* enum auxtap_message_type */
	__u16 channel; /* its position among the AUXTAP_A_CHANNEL attributes */
	__u32 flags;   /* AUXTAP_MSG_F_* */
	__u32 stream;
	__s32 cpu; /* -1 if it is about a thread */
	__u32 pid;
	__u32 tid;
	__u64 time; /* nanoseconds */
	union {
		struct auxtap_rings rings;
		struct {
			__u32 cause; /* enum auxtap_failure_cause */
			__u32 error; /* an errno, or 0 */
		} failure;
		__u64 end;   /* nanoseconds */
		__u32 state; /* enum auxtap_state */
	};
};

/* A full AUX ring turns its event off. This asks for it to be turned on again. */
#define AUXTAP_ACK_F_RESTART (1 << 0)
/*
 * The rings are still mapped, so the stream becomes vacant, and a later thread gets it at little
 * cost. To give a vacant stream up, unmap it and acknowledge it once more, with no flag.
 */
#define AUXTAP_ACK_F_KEEP (1 << 1)
/* Acts as AUXTAP_ACK_F_RESTART, but acknowledges nothing, and so may be sent at any time. */
#define AUXTAP_ACK_F_ONLY_RESTART (1 << 2)

struct auxtap_ack {
	__u32 stream;
	__u32 flags; /* AUXTAP_ACK_F_* */
};

#define AUXTAP_SERVE_AGAIN (1 << 0) /* there is more to do at once */
#define AUXTAP_SERVE_ATTACHING \
	(1 << 1) /* some CPU, or thread that was found running, still lacks events */
#define AUXTAP_SERVE_FINISHED (1 << 2) /* the session has stopped, and has no stream left */

/* The room for messages must exceed the number of streams by this much. */
#define AUXTAP_SERVE_HEADROOM 128

/*
 * One round: the module takes the acknowledgements, makes events for the threads that wait for
 * them, and then reports every stream that is ready. So the records that a thread wrote before a
 * hold are reported no later than the call that deals with that hold. It never waits for work;
 * poll(2) reports POLLIN when there is some.
 *
 * EPERM    the caller is not the server
 * ENXIO    the device has no session
 * EINVAL   @flags is not 0, or an acknowledgement was not due or has unknown flags
 * ENOBUFS  @max_messages is too small
 * EFAULT   a bad address; messages may have been lost, so close the device
 *
 * Trouble with one thread is a message. If the streams of a CPU cannot be made, the call still
 * succeeds, and sets @error: EDQUOT for the memory limit, otherwise as perf_event_open(2) or
 * mmap(2) would.
 */
struct auxtap_serve {
	__u64 acks;	    /* in: the address of struct auxtap_ack[@nr_acks] */
	__u64 messages;	    /* in: the address of struct auxtap_message[@max_messages] */
	__u32 nr_acks;	    /* in */
	__u32 max_messages; /* in */
	__u32 flags;	    /* in: 0; out: AUXTAP_SERVE_* */
	__u32 nr_messages;  /* out */
	__u32 nr_threads;   /* out: how many are followed */
	__u32 error;	    /* out: an errno, or 0 */
};

#define AUXTAP_IOC_SERVE _IOWR(0xA7, 0x40, struct auxtap_serve)

#endif
