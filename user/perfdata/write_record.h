/* SPDX-License-Identifier: GPL-2.0 */
/* Builds the records that come from us rather than from the kernel. */
#ifndef AUXTAP_PERFDATA_WRITE_RECORD_H
#define AUXTAP_PERFDATA_WRITE_RECORD_H

#include "base/vec.h"
#include "perfdata/write_sink.h"

/* The most that a record can hold, with room left for its fixed fields. */
#define RECORD_PAYLOAD_MAX (63 * 1024)

/* What every event of ours asks for, and the end of each kernel record that results. */
#define RECORD_SAMPLE_TYPE                                                       \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | \
	 PERF_SAMPLE_IDENTIFIER)

struct record_trailer {
	u32 pid;
	u32 tid;
	u64 time;
	u32 cpu;
	u32 reserved;
	u64 id;
};

struct record_aux {
	struct perf_event_header header;
	u64 offset;
	u64 size;
	u64 flags;
	struct record_trailer trailer;
};

struct record_comm {
	struct perf_event_header header;
	u32 pid;
	u32 tid;
	char name[];
};

struct record_fork {
	struct perf_event_header header;
	u32 pid;
	u32 parent_pid;
	u32 tid;
	u32 parent_tid;
};

struct record_lost {
	struct perf_event_header header;
	u64 id;
	u64 count;
};

struct record_mmap2 {
	struct perf_event_header header;
	u32 pid;
	u32 tid;
	u64 address;
	u64 length;
	u64 file_offset;
	union {
		struct {
			u32 major;
			u32 minor;
			u64 inode;
			u64 inode_generation;
		};
		struct { /* with PERF_RECORD_MISC_MMAP_BUILD_ID */
			u8 build_id_size;
			u8 reserved[3];
			u8 build_id[BUILD_ID_MAX];
		};
	};
	u32 protection;
	u32 flags;
	char filename[];
};

typedef VEC(u8) byte_vec;

void bytes_put(byte_vec *bytes, const void *data, size_t size);
void bytes_put_u32(byte_vec *bytes, u32 value);
void bytes_put_u64(byte_vec *bytes, u64 value);

/* With its terminator, and zeroes up to a multiple of 8 bytes. */
void bytes_put_padded(byte_vec *bytes, const char *text);

/* As the features have it: the padded length, then the padded text. */
void bytes_put_counted(byte_vec *bytes, const char *text);

/* Pads the record that @bytes holds, sets its size, sends it, and frees @bytes. */
void record_send(struct sink *sink, byte_vec *bytes);

/* Sends the @size bytes of @head, which start with a header; then @text and @trailer, if given. */
void record_send_parts(struct sink *sink, const void *head, size_t size, const char *text,
		       const struct record_trailer *trailer);

/* Starts a PERF_RECORD_HEADER_FEATURE, for the caller to add its body and send. */
byte_vec record_feature(enum perf_feature feature);

static inline struct note_header note_header(enum note_kind kind)
{
	return (struct note_header){ .header.type = PERF_RECORD_AUXTAP_NOTE,
				     .magic = NOTE_MAGIC,
				     .version = NOTE_VERSION,
				     .kind = kind };
}

#endif
