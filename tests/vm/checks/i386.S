/* SPDX-License-Identifier: GPL-2.0 */
/* A 32-bit program that needs no 32-bit libraries. */

#define SYS_exit	1
#define SYS_getpid	20

	.globl	_start
_start:
	mov	$1000, %esi
1:	call	get_pid
	mov	$get_pid, %edx
	call	*%edx
	dec	%esi			/* a REX prefix, if decoded as 64-bit code */
	jnz	1b

	mov	$SYS_exit, %eax
	xor	%ebx, %ebx
	int	$0x80

get_pid:
	mov	$SYS_getpid, %eax
	int	$0x80
	ret
