// SPDX-License-Identifier: GPL-2.0
/* /dev/auxtap: an open file owns one session, and its ioctl is where the server does all work. */
#include <linux/file.h>
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "cpu.h"
#include "device.h"
#include "follow.h"
#include "stream.h"

/* Keeps a round short, so that rings are drained during a long attach. */
#define MAX_STEPS_PER_ROUND 64

/* What one step may add: a thread's or a CPU's messages, and a READY for each new stream. */
#define MAX_MESSAGES_PER_STEP (2 * AUXTAP_MAX_CHANNELS + 5)

static_assert(AUXTAP_MAX_NOTICES + MAX_MESSAGES_PER_STEP <= AUXTAP_SERVE_HEADROOM);
static_assert(sizeof(struct auxtap_message) == 64);

static DEFINE_MUTEX(bind_mutex);

/* Pairs with the release in auxtap_device_bind(). */
static struct auxtap_session *session_of(struct file *file)
{
	return smp_load_acquire(&file->private_data);
}

/* Returns AUXTAP_SERVE_AGAIN and AUXTAP_SERVE_ATTACHING, or 0 if there is no work. */
static u32 survey_agenda(struct auxtap_session *session)
{
	struct auxtap_agenda *agenda = &session->agenda;
	u32 flags = 0;

	raw_spin_lock_irq(&session->lock);
	if (!list_empty(&agenda->attaching) || !cpumask_empty(&agenda->cpus))
		flags = AUXTAP_SERVE_AGAIN | AUXTAP_SERVE_ATTACHING;
	else if (!list_empty(&agenda->urgent) || !list_empty(&agenda->ready) ||
		 !kfifo_is_empty(&agenda->notices) || session->targets.rescan)
		flags = AUXTAP_SERVE_AGAIN;
	raw_spin_unlock_irq(&session->lock);
	return flags;
}

static int take_acks(struct auxtap_session *session, const struct auxtap_serve *call)
{
	const struct auxtap_ack __user *acks = u64_to_user_ptr(call->acks);

	for (u32 i = 0; i < call->nr_acks; i++) {
		struct auxtap_ack ack;
		int err;

		if (copy_from_user(&ack, &acks[i], sizeof(ack)))
			return -EFAULT;
		err = auxtap_stream_acknowledge(session, &ack);
		if (err)
			return err;
	}
	return 0;
}

static void give_notices(struct auxtap_session *session, struct auxtap_batch *batch)
{
	struct auxtap_message notice;

	/* The server is the only reader, so it needs no lock. Writers may refill it meanwhile. */
	for (int i = 0; i < AUXTAP_MAX_NOTICES && kfifo_get(&session->agenda.notices, &notice); i++)
		auxtap_batch_add(batch, &notice);
}

/* Room is kept for every stream to be reported at the end of the round. */
static bool has_room(struct auxtap_session *session, const struct auxtap_batch *batch, u32 wanted)
{
	return batch->capacity - batch->count >= auxtap_stat(session, AUXTAP_STAT_STREAMS) + wanted;
}

/* Returns 0, or why a CPU has no streams. CPUs go first, since threads write to their streams. */
static int work_through_agenda(struct auxtap_session *session, struct auxtap_batch *batch)
{
	for (int i = 0; i < MAX_STEPS_PER_ROUND && has_room(session, batch, MAX_MESSAGES_PER_STEP);
	     i++) {
		int served = auxtap_cpus_serve_one(session, batch);

		if (served < 0)
			return served;
		if (!served && !auxtap_threads_serve_one(session, batch))
			break;
		cond_resched();
	}
	return 0;
}

static bool is_deserted(struct auxtap_session *session)
{
	bool deserted;

	raw_spin_lock_irq(&session->lock);
	deserted = session->state == AUXTAP_STATE_STOPPED && list_empty(&session->targets.threads);
	raw_spin_unlock_irq(&session->lock);
	return deserted;
}

static int serve(struct auxtap_session *session, struct auxtap_serve *call)
{
	struct auxtap_batch batch = {
		.messages = u64_to_user_ptr(call->messages),
		.capacity = call->max_messages,
	};
	bool deserted;
	int err;

	if (session->closed)
		return -ENXIO;
	if (!has_room(session, &batch, AUXTAP_SERVE_HEADROOM))
		return -ENOBUFS;
	err = take_acks(session, call);
	if (err)
		return err;

	raw_spin_lock_irq(&session->lock);
	session->round++;
	session->agenda.unresponsive = false;
	raw_spin_unlock_irq(&session->lock);

	give_notices(session, &batch);
	auxtap_follow_rescan(session);
	call->error = -work_through_agenda(session, &batch);
	auxtap_follow_restock(session);
	deserted = is_deserted(session);
	if (deserted)
		auxtap_cpus_end(session);
	auxtap_streams_report(session, &batch);

	call->nr_messages = batch.count;
	call->nr_threads = auxtap_stat(session, AUXTAP_STAT_THREADS);
	call->flags = survey_agenda(session);
	if (!call->flags && deserted && xa_empty(&session->streams))
		call->flags = AUXTAP_SERVE_FINISHED;
	return batch.faulted ? -EFAULT : 0;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct auxtap_session *session = session_of(file);
	void __user *user_call = (void __user *)argument;
	struct auxtap_serve call;
	int err;

	if (command != AUXTAP_IOC_SERVE)
		return -ENOTTY;
	if (!session)
		return -ENXIO;
	if (current != session->server)
		return -EPERM;
	if (copy_from_user(&call, user_call, sizeof(call)))
		return -EFAULT;
	if (call.flags)
		return -EINVAL;

	if (mutex_lock_killable(&session->mutex))
		return -EINTR;
	err = serve(session, &call);
	mutex_unlock(&session->mutex);
	if (!err && copy_to_user(user_call, &call, sizeof(call)))
		return -EFAULT;
	return err;
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct auxtap_session *session = session_of(file);

	if (!session)
		return EPOLLERR;
	poll_wait(file, &session->poll_queue, table);
	return survey_agenda(session) ? EPOLLIN | EPOLLRDNORM : 0;
}

static int device_open(struct inode *inode, struct file *file)
{
	if (!perfmon_capable())
		return -EPERM;
	/* misc_open() has put the miscdevice here. */
	file->private_data = NULL;
	return nonseekable_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	struct auxtap_session *session = session_of(file);

	if (session) {
		auxtap_session_close(session);
		auxtap_session_put(session);
	}
	return 0;
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.poll = device_poll,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

/* Publishes @session as that of the open device @fd, which takes a reference to it. */
int auxtap_device_bind(int fd, struct auxtap_session *session, struct net *net)
{
	struct file *file = fget(fd);
	int err;

	if (!file)
		return -EBADF;
	mutex_lock(&bind_mutex);
	if (file->f_op != &device_fops)
		err = -EBADF;
	else if (file->private_data)
		err = -EBUSY;
	else
		err = auxtap_session_publish(session, net);
	if (!err) {
		kref_get(&session->ref);
		/* Whoever sees the pointer sees the whole session. */
		smp_store_release(&file->private_data, session);
	}
	mutex_unlock(&bind_mutex);
	fput(file);
	return err;
}

/* Anyone may try: a capability, not the file's mode, decides who gets in. */
static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = AUXTAP_DEVICE_NAME,
	.fops = &device_fops,
	.mode = 0666,
};

int __init auxtap_device_init(void)
{
	return misc_register(&device);
}

void auxtap_device_exit(void)
{
	misc_deregister(&device);
}
