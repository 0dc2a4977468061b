/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of perf.data that perf defines in user space, and the notes that auxtap adds. */
#ifndef AUXTAP_PERFDATA_FORMAT_H
#define AUXTAP_PERFDATA_FORMAT_H

#include <linux/perf_event.h>

#include "process/build_id.h"

#define PERF_FILE_MAGIC	      0x32454c4946524550ULL /* "PERFILE2" */
#define PERF_PIPE_HEADER_SIZE 16
#define PERF_FEATURE_BITS     256

struct perf_file_section {
	u64 offset;
	u64 size;
};

struct perf_file_header {
	u64 magic;
	u64 size;
	u64 attr_size; /* of one entry in @attrs: a perf_event_attr, then a section of its IDs */
	struct perf_file_section attrs;
	struct perf_file_section data; /* if the file is unfinished, records can follow it */
	struct perf_file_section event_types;
	u64 features[PERF_FEATURE_BITS / 64]; /* a section for each set bit follows the data */
};

enum perf_feature {
	PERF_FEATURE_BUILD_ID = 2,
	PERF_FEATURE_HOSTNAME = 3,
	PERF_FEATURE_OSRELEASE = 4,
	PERF_FEATURE_VERSION = 5,
	PERF_FEATURE_ARCH = 6,
	PERF_FEATURE_NRCPUS = 7,
	PERF_FEATURE_CPUDESC = 8,
	PERF_FEATURE_CPUID = 9,
	PERF_FEATURE_CMDLINE = 11,
	PERF_FEATURE_EVENT_DESC = 12,
	PERF_FEATURE_PMU_MAPPINGS = 16,
	PERF_FEATURE_AUXTRACE = 18,
	PERF_FEATURE_DIR_FORMAT = 24,
};

/* Record types that the recorder writes, above those of the kernel. */
enum perf_user_record_type {
	PERF_RECORD_HEADER_ATTR = 64,
	PERF_RECORD_HEADER_EVENT_TYPE = 65,
	PERF_RECORD_HEADER_TRACING_DATA = 66,
	PERF_RECORD_HEADER_BUILD_ID = 67,
	PERF_RECORD_FINISHED_ROUND = 68,
	PERF_RECORD_ID_INDEX = 69,
	PERF_RECORD_AUXTRACE_INFO = 70,
	PERF_RECORD_AUXTRACE = 71,
	PERF_RECORD_TIME_CONV = 79,
	PERF_RECORD_HEADER_FEATURE = 80,
	PERF_RECORD_COMPRESSED = 81,
	PERF_RECORD_FINISHED_INIT = 82,
	PERF_RECORD_COMPRESSED2 = 83,
};

#define PERF_RECORD_MISC_BUILD_ID_SIZE (1 << 15)

/* An entry of PERF_FEATURE_BUILD_ID. */
struct perf_record_build_id {
	struct perf_event_header header;
	s32 pid;
	u8 build_id[BUILD_ID_MAX];
	u8 size; /* valid with PERF_RECORD_MISC_BUILD_ID_SIZE */
	u8 reserved[3];
	char filename[];
};

struct perf_id_index_entry {
	u64 id;
	u64 idx;
	u64 cpu;
	u64 tid;
};

enum perf_auxtrace_type {
	PERF_AUXTRACE_INTEL_PT = 1,
	PERF_AUXTRACE_CS_ETM = 3,
};

struct perf_record_auxtrace_info {
	struct perf_event_header header;
	u32 type;
	u32 reserved;
	u64 priv[];
};

/* The words of perf_record_auxtrace_info.priv for Intel PT. Older files end sooner. */
enum intel_pt_info_word {
	INTEL_PT_PMU_TYPE,
	INTEL_PT_TIME_SHIFT,
	INTEL_PT_TIME_MULT,
	INTEL_PT_TIME_ZERO,
	INTEL_PT_CAP_USER_TIME_ZERO,
	INTEL_PT_TSC_BIT,
	INTEL_PT_NORETCOMP_BIT,
	INTEL_PT_HAVE_SCHED_SWITCH,
	INTEL_PT_SNAPSHOT_MODE,
	INTEL_PT_PER_CPU_MMAPS,
	INTEL_PT_MTC_BIT,
	INTEL_PT_MTC_FREQ_BITS,
	INTEL_PT_TSC_CTC_N,
	INTEL_PT_TSC_CTC_D,
	INTEL_PT_CYC_BIT,
	INTEL_PT_MAX_NONTURBO_RATIO,
	INTEL_PT_FILTER_STR_LEN,
	INTEL_PT_INFO_WORDS
};

/* For CoreSight, a header is followed by a block for each CPU, which starts with one of these. */
#define CS_ETM_HEADER_VERSION 2
#define CS_ETM_MAGIC_ETM3     0x3030303030303030ULL
#define CS_ETM_MAGIC_ETM4     0x4040404040404040ULL
#define CS_ETM_MAGIC_ETE      0x5050505050505050ULL

/* A unit with this has the timestamps that perf's time comes from. */
#define CS_ETM_TS_SOURCE_VIRTUAL 1

/* Followed by @size bytes of trace, zero-padded to a multiple of 8, outside @header.size. */
struct perf_record_auxtrace {
	struct perf_event_header header;
	u64 size;
	u64 offset;    /* of the first byte within its stream */
	u64 reference; /* the TSC when it was read */
	u32 idx;
	u32 tid;
	u32 cpu;
	u32 reserved;
};

struct perf_record_time_conv {
	struct perf_event_header header;
	u64 time_shift;
	u64 time_mult;
	u64 time_zero;
	u64 time_cycles;
	u64 time_mask;
	u8 cap_user_time_zero;
	u8 cap_user_time_short;
	u8 reserved[6];
};

/*
 * Notes hold what perf has no record for. perf refuses record types that it does not know, but
 * every version skips the retired HEADER_EVENT_TYPE, so notes travel as that. They sit in the data
 * section, not in a feature, so that they outlive a killed recorder.
 *
 * A reader skips kinds that it does not know and accepts a body that has grown. NOTE_VERSION
 * changes only when an older reader would get a wrong result.
 */
#define PERF_RECORD_AUXTAP_NOTE PERF_RECORD_HEADER_EVENT_TYPE
#define NOTE_MAGIC		0x50415458 /* "XTAP" */
#define NOTE_VERSION		1

enum note_kind {
	NOTE_FILE = 1,
	NOTE_UNTRACED = 2,
	NOTE_STALL = 3,
	NOTE_PAUSE = 4,
	NOTE_FILE_ID = 5,
	NOTE_CODE = 6,
	NOTE_CODE_BYTES = 7,
	NOTE_SYMBOLS = 8,
};

struct note_header {
	struct perf_event_header header;
	u32 magic;
	u16 version;
	u16 kind;
};

/* A piece of an ELF file that the reader may not find. Pieces are written in order. */
struct note_file {
	struct note_header note;
	u64 file_size;
	u64 offset;
	u32 size; /* of @data, without the padding */
	struct build_id build_id;
	u8 reserved[7];
	u8 data[];
};

/* The identity of a file, for the MMAP2 records after it that have only its inode. */
struct note_file_id {
	struct note_header note;
	u32 major;
	u32 minor;
	u64 inode;
	struct build_id build_id; /* or the XXH128 of a file that has none */
	u8 reserved[3];
};

/* Code that no file holds: the kernel's, or a JIT compiler's. Its bytes and symbols follow. */
struct note_code {
	struct note_header note;
	u64 time;
	u64 address;
	u64 size;
	s32 pid; /* -1 for the kernel */
	u32 reserved;
	char name[]; /* of the object that it is shown as part of */
};

/*
 * NOTE_CODE_BYTES: the next bytes of the last NOTE_CODE.
 * NOTE_SYMBOLS: more symbols of the last NOTE_CODE or NOTE_FILE, each a 64-bit start, a 64-bit end
 * and a terminated name, which is empty if the function has none.
 */
struct note_data {
	struct note_header note;
	u32 size; /* of @data, without the padding */
	u32 reserved;
	u8 data[];
};

/* Threads of the target that ran without a stream. Counts add up over the notes. */
struct note_untraced {
	struct note_header note;
	u64 threads;
	char reason[]; /* "cause; next step", terminated and padded */
};

/* The module held a thread while its buffer was drained. Times are perf's, in nanoseconds. */
struct note_stall {
	struct note_header note;
	u32 pid;
	u32 tid;
	u64 start;
	u64 end;
};

/* Tracing was turned off on purpose between these times, for all threads. */
struct note_pause {
	struct note_header note;
	u64 start;
	u64 end;
};

#endif
