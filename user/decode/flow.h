/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The flow engine follows the program through its code, steered by what a packet layer takes from
 * the trace, and counts what ran. It knows no trace format.
 *
 * It never runs ahead of the trace: code is counted only once a later branch or event proves it
 * ran.
 */
#ifndef AUXTAP_DECODE_FLOW_H
#define AUXTAP_DECODE_FLOW_H

#include "decode/locator.h"
#include "decode/memo.h"

/* Why the flow was lost. */
enum flow_error {
	FLOW_OK,
	FLOW_MISSING_CODE, /* the image's file is missing or is another one */
	FLOW_UNMAPPED,
	FLOW_AMBIGUOUS_CODE,
	FLOW_BAD_INSTRUCTION,
	FLOW_MISMATCH,
	FLOW_BAD_PACKET,
	FLOW_ERROR_COUNT
};

/* A zeroed set of statistics is empty. */
struct flow_stats {
	u64 errors[FLOW_ERROR_COUNT];
	u64 lowest_unmapped; /* an example address for FLOW_UNMAPPED */
	u64 overflows;
	u64 pathless_instructions; /* the trace gives their number, but not which they were */
	u64 skipped_bytes;	   /* on the way to a sync point */
	struct map missing;	   /* image -> errors */
	struct map nameless;	   /* the images with samples whose symbols could not be had */
	struct map threads;	   /* the serial of each thread that ran code */
};

/* Instructions that ran one after another, @count times. */
struct flow_range {
	const struct task *task; /* NULL if unknown */
	s32 cpu;
	struct image *image;
	u64 address;
	u64 starts; /* bit n is set if an instruction starts n bytes in */
	u64 count;
	u64 taken;	      /* how often the last instruction branched */
	enum block_kind kind; /* of the last instruction */
	u64 target;	      /* of a direct branch, in the same image */
};

/* Receives the counts, in no particular order. */
struct flow_sink {
	void (*ran)(struct flow_sink *sink, const struct flow_range *range);

	/* A call that went indirectly, or from another image, to where no function is known to
	 * start. */
	void (*called)(struct flow_sink *sink, const struct flow_range *entry);

	/* Counts are handed over between two threads or CPUs only if the sink tells them apart. */
	bool (*tells_apart)(struct flow_sink *sink, const struct task *a, s32 a_cpu,
			    const struct task *b, s32 b_cpu);

	/* Unless this is zeroed, what ran at other times is followed, but not handed over. */
	struct period window;
};

/* Not canonical on any architecture. */
#define NO_TARGET BIT(63)

/* Some branch decisions (see NO_DECISIONS), then the target of an indirect branch or NO_TARGET. */
struct flow_run {
	u64 decisions;
	u64 target;
};

struct flow_target {
	u64 address;
	u32 tag; /* of the view and the instruction set that it was looked up in */
	u32 block : 31;
	u32 mid_function : 1;
};

#define FLOW_TARGET_BITS 15

/* Deeper than any processor's stack for return compression. */
#define FLOW_STACK_KEPT 64
#define FLOW_STACK_SIZE 1024

struct flow {
	struct graph graph;
	struct memo memo;
	struct locator locator;
	struct flow_sink *sink;
	struct flow_stats stats;

	u32 block;	 /* the next to run */
	enum isa isa;	 /* for the next target */
	u64 waiting;	 /* decisions that came before the target of an earlier branch */
	u32 open_branch; /* a taken indirect branch whose target the next element decides, or
			    NO_BLOCK */
	u32 depth;
	u32 stack[FLOW_STACK_SIZE + SEGMENT_CALLS + 1]; /* stack[0] stays NO_BLOCK */

	struct code_address left_at; /* where the thread should come back to */
	bool left_by_syscall;

	const struct task *counted_task; /* whose counts the memo and the graph hold */
	s32 counted_cpu;
	bool counted_in_window;

	struct flow_target targets[1 << FLOW_TARGET_BITS];
};

struct flow *flow_new(const struct history *history, struct flow_sink *sink);
void flow_free(struct flow *flow);

/* Turns to a new stream. If @tid is -1, the history says which thread @cpu runs. */
void flow_open_stream(struct flow *flow, s32 tid, s32 cpu);

/* The trace itself says that the thread has changed. */
void flow_switch_thread(struct flow *flow, s32 tid);

/* Where the flow is in a stream that takes turns with others. */
struct flow_bookmark {
	u32 block, open_branch, depth;
	enum isa isa;
	u32 stack[FLOW_STACK_KEPT + 1];
	struct code_address left_at;
	bool left_by_syscall;
	s32 tid, cpu;
	u64 now, latest;
};

void flow_save(struct flow *flow, struct flow_bookmark *bookmark);
void flow_restore(struct flow *flow, const struct flow_bookmark *bookmark);

/* For a trace without timestamps: what follows was written between these two times. */
void flow_set_bounds(struct flow *flow, u64 earliest, u64 latest);

/* Timestamps have taken over from those. */
static inline void flow_drop_bounds(struct flow *flow)
{
	flow->locator.latest = 0;
}

/* Time need not be passed on until it reaches flow_deadline(), and never goes back. */
void flow_set_time(struct flow *flow, u64 time);

static inline u64 flow_deadline(const struct flow *flow)
{
	return flow->locator.deadline;
}

/* Counts @bytes as skipped, but for @padding and zeroes at their ends. */
void flow_skip(struct flow *flow, struct cursor bytes, u8 padding);

/* Hands all counts to the sink. */
void flow_flush(struct flow *flow);

/* Forgets the position and the return stack, after trace was lost. */
void flow_lose(struct flow *flow);

/* Counts @error, unless it is FLOW_OK, and returns it. All functions below count their own. */
enum flow_error flow_fail(struct flow *flow, enum flow_error error);

/* Continues at @address, without a branch instruction: at a sync point or an interrupt. */
enum flow_error flow_jump(struct flow *flow, u64 address);

/*
 * The same, when tracing resumes after a time in which the thread may have changed. It did so
 * before @latest, or that is 0 if the trace has no regular timestamps.
 */
enum flow_error flow_enter(struct flow *flow, u64 address, u64 latest);

/* Returns how many runs were followed. If that is fewer than @count, the next one had an error. */
size_t flow_follow(struct flow *flow, const struct flow_run *runs, size_t count);

/* Whether the code is known, but does not lead to @address without a decision. */
bool flow_strays(struct flow *flow, u64 address);

/* Counts an error if no code is known at @address. The flow must be lost. */
void flow_miss_code(struct flow *flow, u64 address);

/* Runs up to the instruction at @address, over direct branches only. */
enum flow_error flow_advance(struct flow *flow, u64 address);

/*
 * Runs through the branch that leaves the traced code, for @target if that is not NO_TARGET. If
 * addresses are @filtered, even a direct branch may leave without one (Intel's erratum SKL014).
 */
enum flow_error flow_leave(struct flow *flow, u64 target, bool filtered);

/* Tracing stops before the current instruction. */
void flow_interrupt(struct flow *flow, bool after_syscall);

/* No target is coming for the open branch, if there is one: it went where the return stack says. */
enum flow_error flow_close_branch(struct flow *flow);

static inline void flow_forget_returns(struct flow *flow)
{
	flow->depth = 0;
}

/* Runs through the branch at @address, which is the first that is taken. */
enum flow_error flow_take_branch_at(struct flow *flow, u64 address);

/*
 * @count instructions ran, after which the flow is at @address. They are counted if they can only
 * have been the next ones in line.
 */
enum flow_error flow_run_blind(struct flow *flow, u64 count, u64 address);

u64 flow_stats_errors(const struct flow_stats *stats);

/* Adds @from to @into, and frees @from. */
void flow_stats_merge(struct flow_stats *into, struct flow_stats *from);
void flow_stats_free(struct flow_stats *stats);

#endif
