// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <net/genetlink.h>

#include "cpu.h"
#include "device.h"
#include "follow.h"
#include "netlink.h"
#include "relay.h"

static int __init auxtap_init(void)
{
	int err = auxtap_unexported_check();

	if (err) {
		pr_err("this kernel's task works are not as expected\n");
		return err;
	}
	err = auxtap_follow_init();
	if (err)
		return err;
	err = auxtap_cpus_init();
	if (err)
		goto exit_follow;
	err = auxtap_netlink_init();
	if (err)
		goto exit_cpus;
	/* Last, since no session can be made without it. */
	err = auxtap_device_init();
	if (err)
		goto exit_netlink;
	return 0;

exit_netlink:
	auxtap_netlink_exit();
exit_cpus:
	auxtap_cpus_exit();
exit_follow:
	auxtap_follow_exit();
	return err;
}

static void __exit auxtap_exit(void)
{
	auxtap_device_exit();
	auxtap_netlink_exit();
	auxtap_cpus_exit();
	auxtap_follow_exit();
	auxtap_relay_exit();
	/* A task work that has put its module reference may still be returning through our text. */
	synchronize_rcu_tasks();
}

module_init(auxtap_init);
module_exit(auxtap_exit);

MODULE_DESCRIPTION("Hardware trace of every thread, from its first instruction");
MODULE_LICENSE("GPL");
MODULE_ALIAS_GENL_FAMILY(AUXTAP_GENL_NAME);
