// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"

#define SPOOL_BUFFER_SIZE 65536

static int spool(int in)
{
	__autofree char *path = xasprintf("%s/auxtap-XXXXXX", getenv("TMPDIR") ?: "/var/tmp");
	__autoclose int out = mkostemp(path, O_CLOEXEC);
	char buffer[SPOOL_BUFFER_SIZE];
	ssize_t size;

	if (out < 0 || unlink(path))
		return -errno;
	while ((size = read(in, buffer, sizeof(buffer))) > 0)
		if (write(out, buffer, size) != size)
			return -ENOSPC;
	return size ? -errno : dup(out);
}

int file_map_fd(struct file_data *file, int fd)
{
	__autoclose int copy = -1;
	struct stat status;
	void *bytes;

	*file = (struct file_data){};
	if (fstat(fd, &status))
		return -errno;
	if (!S_ISREG(status.st_mode)) {
		copy = spool(fd);
		if (copy < 0)
			return copy;
		fd = copy;
		if (fstat(fd, &status))
			return -errno;
	}
	if (!status.st_size)
		return 0;
	bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return -errno;
	*file = (struct file_data){ .bytes = bytes, .size = status.st_size };
	return 0;
}

int file_map(struct file_data *file, const char *path, struct error *err)
{
	__autoclose int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(0);
	int ret = fd < 0 ? -errno : file_map_fd(file, fd);

	if (ret == -ENOSPC)
		return error_set(err, ENOSPC, "no room to keep %s while it is read; set TMPDIR",
				 path);
	if (ret)
		return error_set(err, -ret,
				 "cannot read %s: %s; check the path and its permissions", path,
				 strerror(-ret));
	return 0;
}

int file_open_regular(const char *path)
{
	struct stat status;
	int fd;

	if (stat(path, &status))
		return -errno;
	if (!S_ISREG(status.st_mode))
		return S_ISDIR(status.st_mode) ? -EISDIR : -ENOEXEC;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return fd < 0 ? -errno : fd;
}

int file_from_memory(struct cursor bytes)
{
	int fd = memfd_create("copy", MFD_CLOEXEC);

	if (fd >= 0 && write(fd, bytes.data, bytes.left) != (ssize_t)bytes.left) {
		close(fd);
		return -1;
	}
	return fd;
}

void file_unmap(struct file_data *file)
{
	if (file->size)
		munmap((void *)file->bytes, file->size);
	*file = (struct file_data){};
}
