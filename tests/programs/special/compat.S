/* SPDX-License-Identifier: GPL-2.0 */
/* A 32-bit program that makes 100 system calls through its vDSO, and needs no libraries. */

#define AT_SYSINFO	32
#define SYS_exit	1
#define SYS_getpid	20

	.globl	_start
_start:
	pop	%eax			/* past the arguments and the environment */
	lea	4(%esp, %eax, 4), %esp
1:	pop	%eax
	test	%eax, %eax
	jnz	1b
2:	pop	%eax
	pop	%edi
	cmp	$AT_SYSINFO, %eax
	jne	2b

	mov	$100, %esi
3:	mov	$SYS_getpid, %eax
	call	*%edi
	dec	%esi
	jnz	3b

	mov	$SYS_exit, %eax
	xor	%ebx, %ebx
	int	$0x80
