// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "capture/filter.h"
#include "capture/locate.h"

struct clause {
	bool stop;
	const char *start;
	const char *size; /* or NULL */
	const char *file; /* or NULL for the kernel */
	struct image *image;
};

static char *trim(char *text)
{
	size_t length;

	if (!text)
		return NULL;
	text += strspn(text, " ");
	for (length = strlen(text); length && text[length - 1] == ' '; length--)
		text[length - 1] = '\0';
	return text;
}

static bool take_word(char **text, const char *word)
{
	size_t length = strlen(word);

	if (strncmp(*text, word, length) != 0 || (*text)[length] != ' ')
		return false;
	*text += length;
	return true;
}

static struct clause parse_clause(char *text)
{
	struct clause clause = {};
	char *range = trim(strsep(&text, "@"));

	clause.stop = !take_word(&range, "filter") && take_word(&range, "tracestop");
	clause.start = trim(strsep(&range, "/"));
	clause.size = trim(range);
	clause.file = trim(text);
	return clause;
}

static bool parse_number(const char *text, u64 *value)
{
	char *end;

	*value = strtoull(text, &end, 0);
	return isdigit((u8)*text) && !*end;
}

static int locate(const struct clause *clause, const char *name, struct code_range *range,
		  struct error *err)
{
	if (!clause->image && locate_kernel_function(name, range))
		return 0;
	if (!clause->image)
		return error_set(err, ENOENT,
				 "/proc/kallsyms has no address for '%s'; add '@ FILE'", name);
	if (strcmp(name, "*") ? locate_function(clause->image, name, range) :
				locate_all_code(clause->image, range))
		return 0;
	return error_set(err, ENOENT,
			 "%s has no code called '%s'; check the name with nm, or add "
			 "'@ FILE' to name a library",
			 clause->file, name);
}

static int find_range(const struct clause *clause, struct code_range *range, struct error *err)
{
	struct code_range last;
	int ret = 0;

	*range = (struct code_range){};
	if (!parse_number(clause->start, &range->start))
		ret = locate(clause, clause->start, range, err);
	if (!ret && clause->size && !parse_number(clause->size, &range->size)) {
		ret = locate(clause, clause->size, &last, err);
		if (!ret)
			range->size = last.start < range->start ?
					      0 :
					      last.start + last.size - range->start;
	}
	if (!ret && !range->size)
		return error_set(err, EINVAL, "the range at '%s' is empty; write START / SIZE",
				 clause->start);
	return ret;
}

static void describe(char **list, const struct module_filter *range, const char *path)
{
	__autofree char *text =
		xasprintf("%s %#" PRIx64 "/%#" PRIx64 "%s%s", range->stop ? "stop" : "filter",
			  range->start, range->size, path ? "@" : "", path ?: "");

	*list = *list ? reconcat(*list, *list, ",", text, NULL) : xstrdup(text);
}

static int add_clause(struct filter *filter, struct clause clause, struct image_set *images,
		      struct error *err)
{
	__autofree char *link = NULL, *path = NULL;
	struct module_filter added = { .file = -1, .stop = clause.stop };
	struct code_range range;
	int ret;

	if (clause.file) {
		added.file = file_open_regular(clause.file);
		if (added.file < 0)
			return error_set(err, -added.file, "cannot open %s: %s; check the path",
					 clause.file, strerror(-added.file));
		link = xasprintf("/proc/self/fd/%d", added.file);
		path = lrealpath(clause.file);
		clause.image = image_set_get(images, link, NULL);
	}
	ret = find_range(&clause, &range, err);
	added.start = range.start;
	added.size = range.size;
	vec_push(&filter->ranges, added);
	describe(&filter->for_reader, &added, path);
	return ret;
}

/* Where perf would look in the kernel, a user-mode trace looks in the target's program. */
static char *default_file(const struct target *target, const struct event *trace)
{
	if (!trace->attr.exclude_kernel)
		return NULL;
	if (target->program)
		return xstrdup(target->program);
	return target->ids.count ? xasprintf("/proc/%d/exe", target->ids.items[0]) : NULL;
}

static int check_clause(const struct clause *clause, const struct target *target,
			const struct event *trace, struct error *err)
{
	if (clause->file && target->kind == TARGET_SYSTEM)
		return error_set(err, EINVAL,
				 "with -a the kernel can filter only its own code; "
				 "use -p or -G");
	if (!clause->file && trace->attr.exclude_kernel)
		return error_set(err, EINVAL, "'%s' could be in any file; add '@ FILE'",
				 clause->start);
	return 0;
}

int filter_resolve(struct filter *filter, const char *text, const struct target *target,
		   const struct event *trace, struct error *err)
{
	u64 ranges = trace->unit->count_address_ranges(&trace->pmu);
	__autofree char *program = default_file(target, trace), *copy = xstrdup(text);
	struct image_set images = {};
	char *rest = copy;
	int ret = 0;

	for (u64 count = 0; rest && !ret; count++) {
		struct clause clause = parse_clause(strsep(&rest, ","));

		clause.file = clause.file ?: program;
		if (count == ranges)
			ret = error_set(
				err, E2BIG,
				"this trace unit has %" PRIu64
				" address ranges; use fewer, or join neighbours as FIRST / LAST",
				ranges);
		ret = ret ?: check_clause(&clause, target, trace, err);
		ret = ret ?: add_clause(filter, clause, &images, err);
	}
	image_set_free(&images);
	if (ret)
		error_prefix(err, "--filter");
	return ret;
}

void filter_free(struct filter *filter)
{
	vec_for_each(range, &filter->ranges)
		cleanup_close(&range->file);
	vec_free(&filter->ranges);
	free(filter->for_reader);
}
