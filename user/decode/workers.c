// SPDX-License-Identifier: GPL-2.0
#include "decode/workers.h"

/*
 * A queue is cut into jobs of about this size, whatever the number of threads, so that a damaged
 * trace too gives the same result on any number.
 */
#define JOB_SIZE (1 << 20)

/* How much of its piece must follow a sync point, for the job before it to see where it is. */
#define SYNC_MARGIN 512

struct position {
	size_t piece;
	size_t offset;
};

struct job {
	const struct aux_queue *queue;
	struct position from;
	struct position to;
	u64 size;
};

struct pool {
	const struct decode_plan *plan;
	VEC(struct job) jobs;
	size_t next_job;
	u64 bytes_done;
};

struct worker {
	struct pool *pool;
	struct flow *flow;
	pthread_t thread;
	bool started;
};

/* Without timestamps, only a decoder that has seen an exec happen knows that it is past it. */
static bool can_split(const struct decode_plan *plan, const struct aux_queue *queue,
		      const struct aux_piece *piece)
{
	struct period valid = PERIOD_ALWAYS;

	if (plan->format->timed || queue->tid < 0)
		return true;
	history_task(plan->history, queue->tid, piece->earliest, &valid);
	return valid.until == UINT64_MAX || valid.until > piece->latest;
}

/*
 * Where in @rest, which is the end of @piece, the job after one of @size bytes can begin. Or NULL.
 */
static const u8 *find_cut(const struct trace_format *format, const struct aux_piece *piece,
			  struct cursor rest, u64 size)
{
	const u8 *sync;

	if (!format->find_sync)
		return size >= JOB_SIZE && piece->at_mark ? rest.data : NULL;
	cursor_take(&rest, max(JOB_SIZE - min(size, JOB_SIZE), 1));
	sync = format->find_sync(rest);
	return sync && rest.data + rest.left - sync >= SYNC_MARGIN ? sync : NULL;
}

static void add_jobs(struct pool *pool, const struct aux_queue *queue)
{
	struct job job = { .queue = queue };

	for (size_t i = 0; i < queue->pieces.count; i++) {
		const struct aux_piece *piece = &queue->pieces.items[i];
		struct cursor rest = piece->bytes;
		const u8 *cut;

		while (can_split(pool->plan, queue, piece) &&
		       (cut = find_cut(pool->plan->format, piece, rest, job.size))) {
			job.to = (struct position){ i, cut - piece->bytes.data };
			job.size += cut - rest.data;
			vec_push(&pool->jobs, job);
			cursor_take(&rest, cut - rest.data);
			job = (struct job){ .queue = queue, .from = job.to };
		}
		job.size += rest.left;
	}
	job.to = (struct position){ queue->pieces.count };
	if (job.size)
		vec_push(&pool->jobs, job);
}

static void run_job(const struct trace_format *format, const struct job *job, struct flow *flow)
{
	const struct aux_queue *queue = job->queue;
	void *decoder = format->open(format, queue, flow);
	struct cursor rest = {};
	for (size_t i = job->from.piece; i <= job->to.piece && i < queue->pieces.count; i++) {
		const struct aux_piece *piece = &queue->pieces.items[i];
		size_t from = i == job->from.piece ? job->from.offset : 0;
		size_t to = i == job->to.piece ? job->to.offset : piece->bytes.left;

		format->begin_piece(decoder, piece);
		rest = piece->bytes;
		cursor_take(&rest, from);
		format->feed(decoder, cursor_split(&rest, to - from));
	}
	format->close(decoder, rest);
}

static void run_jobs(struct worker *worker, bool shows_progress)
{
	struct pool *pool = worker->pool;
	const struct decode_plan *plan = pool->plan;
	size_t index;

	while ((index = __atomic_fetch_add(&pool->next_job, 1, __ATOMIC_RELAXED)) <
	       pool->jobs.count) {
		const struct job *job = &pool->jobs.items[index];
		u64 done;

		run_job(plan->format, job, worker->flow);
		done = __atomic_add_fetch(&pool->bytes_done, job->size, __ATOMIC_RELAXED);
		if (shows_progress)
			plan->progress.update(plan->progress.data, done, plan->queues->size);
	}
	flow_flush(worker->flow);
}

static void *run_thread(void *worker)
{
	run_jobs(worker, false);
	return NULL;
}

void decode_queues(const struct decode_plan *plan, struct flow_stats *stats)
{
	__autofree struct worker *workers = xcalloc(plan->sink_count, sizeof(*workers));
	struct pool pool = { .plan = plan };
	size_t count;

	vec_for_each(queue, &plan->queues->all)
		add_jobs(&pool, *queue);

	/* Each thread learns the code anew, which a short trace does not repay. */
	count = min(plan->sink_count, min(pool.jobs.count, plan->queues->size / JOB_SIZE + 1));
	for (size_t i = 0; i < count; i++) {
		struct worker *worker = &workers[i];

		*worker = (struct worker){ &pool, flow_new(plan->history, plan->sinks[i]) };
		/* If a thread cannot be had, the others do its share. */
		worker->started = i && !pthread_create(&worker->thread, NULL, run_thread, worker);
	}
	if (count)
		run_jobs(&workers[0], plan->progress.update);
	for (size_t i = 0; i < count; i++) {
		if (workers[i].started)
			pthread_join(workers[i].thread, NULL);
		flow_stats_merge(stats, &workers[i].flow->stats);
		flow_free(workers[i].flow);
	}
	vec_free(&pool.jobs);
}
