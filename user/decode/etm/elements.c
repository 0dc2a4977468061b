// SPDX-License-Identifier: GPL-2.0
/* What each committed element means for the flow. After an error it resumes at the next address. */
#include "decode/etm/stream.h"
#include "process/perf_time.h"

#define IDR2_WAITS_ARE_P0 BIT(31)

static void end_run(struct etm_stream *stream, u64 target)
{
	stream->runs[stream->run_count++] =
		(struct flow_run){ pack_decisions(stream->taken, stream->atom_count), target };
	stream->atom_count = 0;
}

void etm_follow_runs(struct etm_stream *stream)
{
	const struct flow_run *run = stream->runs, *end = run + stream->run_count;

	stream->run_count = 0;
	while (run < end) {
		if (stream->has_address)
			run += flow_follow(stream->flow, run, end - run);
		if (run < end) {
			stream->has_address =
				run->target != NO_TARGET && !flow_jump(stream->flow, run->target);
			run++;
		}
	}
}

void etm_flush(struct etm_stream *stream)
{
	if (stream->atom_count)
		end_run(stream, NO_TARGET);
	etm_follow_runs(stream);
}

static void on_atoms(struct etm_stream *stream, struct etm_atoms atoms)
{
	if (!stream->has_context || stream->resumes)
		return;
	if (stream->atom_count + atoms.count > 63)
		etm_flush(stream);
	stream->taken = stream->taken << atoms.count | atoms.taken;
	stream->atom_count += atoms.count;
}

enum isa etm_isa_at(const struct etm_stream *stream, u64 address)
{
	const struct etm_registers *registers = &stream->source->registers;
	enum isa base = address & ETM_THUMB ? ISA_T32 : ISA_A32;

	return (stream->is_64_bit ? ISA_A64 : base) |
	       (registers->configr & ETM_CONFIGR_RETURN_STACK ? ISA_RETURN_STACK : 0) |
	       (registers->idr2 & IDR2_WAITS_ARE_P0 ? ISA_DECIDED_WAITS : 0);
}

/* Tells the flow which instruction set @address is in, and returns it as the code sees it. */
static u64 aim_at(struct etm_stream *stream, u64 address)
{
	stream->flow->isa = etm_isa_at(stream, address);
	return (stream->is_64_bit ? address : (u32)address) & ~(u64)ETM_THUMB;
}

static void go_to(struct etm_stream *stream, u64 address)
{
	struct flow *flow = stream->flow;

	address = aim_at(stream, address);
	if (stream->is_blind && stream->has_address)
		stream->has_address = !flow_run_blind(flow, stream->blind_count, address);
	else if (stream->resumes)
		stream->has_address = !flow_enter(flow, address, 0);
	else
		stream->has_address = !flow_jump(flow, address);
	if (stream->forgets_returns)
		flow_forget_returns(flow);
	stream->has_just_resumed = stream->resumes;
	stream->resumes = stream->forgets_returns = stream->is_blind = false;
}

static void on_context(struct etm_stream *stream, const struct etm_context *context)
{
	u32 configr = stream->source->registers.configr;

	stream->is_64_bit = context->is_64_bit;
	stream->has_context = true;
	if (stream->source->tid >= 0)
		return;
	/* A kernel that runs at EL2 keeps the thread's ID where the unit reports it as a VMID. */
	if (configr & (ETM_CONFIGR_VMID | ETM_CONFIGR_VMID_IS_CONTEXT_ID)) {
		if (context->has_vmid)
			flow_switch_thread(stream->flow, context->vmid & INT32_MAX);
	} else if ((configr & ETM_CONFIGR_CONTEXT_ID) && context->has_context_id) {
		flow_switch_thread(stream->flow, context->context_id & INT32_MAX);
	}
}

/* A context can follow its address, and change what that means. */
static void on_address(struct etm_stream *stream, const struct etm_packet *element)
{
	if (element->has_context)
		on_context(stream, &element->context);
	if (element->has_address) {
		stream->address = element->address;
		stream->is_at_address = true;
	} else {
		stream->resumes |= stream->is_at_address;
	}
	if (stream->has_context && stream->is_at_address)
		go_to(stream, stream->address);
}

/*
 * Returns whether the flow's position is known, now that no address can come for the last branch.
 */
static bool settle(struct etm_stream *stream)
{
	if (!stream->has_context || stream->resumes)
		return false;
	stream->has_address = stream->has_address && !flow_close_branch(stream->flow);
	return stream->has_address;
}

static void run_to_exception(struct etm_stream *stream, u64 return_address)
{
	struct flow *flow = stream->flow;

	if (settle(stream)) {
		u64 address = aim_at(stream, return_address);

		/* A Q element's address can lie past the exception that cut it short. */
		if (!stream->was_blind || !flow_strays(flow, address))
			flow_advance(flow, address);
	} else if (stream->has_context && !stream->resumes && stream->address < return_address) {
		/* The way from the last address up to here is one more that may lack its code. */
		flow_miss_code(flow, aim_at(stream, stream->address));
	}
}

/* If the handler is not traced, the flow can go on at the return address with no further word. */
static void on_exception(struct etm_stream *stream, const struct etm_packet *element)
{
	struct flow *flow = stream->flow;

	if (!element->at_branch_target && element->has_address)
		run_to_exception(stream, element->address);
	on_address(stream, element);
	flow_interrupt(flow, element->exception == ETM_EXCEPTION_CALL);
	stream->has_address &= element->has_address;
}

static void on_q(struct etm_stream *stream, const struct etm_packet *element)
{
	if (!settle(stream))
		stream->flow->stats.pathless_instructions += element->value;
	stream->is_blind = true;
	stream->blind_count = element->value;
	if (element->has_address)
		on_address(stream, element);
}

static void on_source_address(struct etm_stream *stream, const struct etm_packet *element)
{
	if (!settle(stream))
		on_address(stream, element);
	if (stream->has_context && stream->has_address)
		stream->has_address =
			!flow_take_branch_at(stream->flow, aim_at(stream, element->address));
	stream->is_at_address = false;
}

static void on_timestamp(struct etm_stream *stream, u64 ticks)
{
	const struct etm_format *format = stream->format;
	u64 time = perf_time_from_ticks(format->time_zero, format->time_mult, format->time_shift,
					ticks);
	bool changes = time >= flow_deadline(stream->flow);

	if (!format->format.timed)
		return;
	if (changes)
		etm_flush(stream);
	flow_set_time(stream->flow, time);
	flow_drop_bounds(stream->flow);
	/* The address came first, and was looked up as of a time before tracing came back on. */
	if (changes && stream->has_just_resumed && stream->is_at_address)
		go_to(stream, stream->address);
}

void etm_execute(struct etm_stream *stream, const struct etm_packet *element)
{
	if (element->type != ETM_ATOMS && element->type != ETM_TIMESTAMP)
		etm_flush(stream);

	if (element->type >= ETM_ATOMS || element->type == ETM_TRACE_ON)
		stream->is_at_address = false;

	switch (element->type) {
	case ETM_ATOMS:
		on_atoms(stream, element->atoms);
		break;
	case ETM_TIMESTAMP:
		on_timestamp(stream, element->value);
		break;
	case ETM_ADDRESS:
		on_address(stream, element);
		break;
	case ETM_EXCEPTION:
		on_exception(stream, element);
		break;
	case ETM_Q:
		on_q(stream, element);
		break;
	case ETM_SOURCE_ADDRESS:
		on_source_address(stream, element);
		break;
	case ETM_TRACE_ON:
		stream->resumes = true;
		stream->has_address = false;
		fallthrough;
	case ETM_TRACE_INFO:
		stream->forgets_returns = true;
		break;
	default:
		break;
	}
	if (element->type >= ETM_ATOMS)
		stream->was_blind = element->type == ETM_Q;
}
