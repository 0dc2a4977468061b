// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fnmatch.h>

#include "analysis/selection.h"

#define NS_PER_SECOND 1000000000ULL

enum verdict {
	UNDECIDED,
	ADMITTED,
	REFUSED
};

/* A C++ name can have commas of its own, between brackets. */
static size_t length_of_first_name(const char *list)
{
	size_t length = 0;

	for (int depth = 0; list[length] && (depth > 0 || list[length] != ','); length++)
		depth += !!strchr("(<", list[length]) - !!strchr(")>", list[length]);
	return length;
}

static bool take_number(const char **text, u64 *number)
{
	char *end;

	if (!isdigit((u8)(*text)[0]))
		return false;
	*number = strtoull(*text, &end, 10);
	*text = end;
	return *number <= UINT32_MAX;
}

static bool parse_range(const char *text, u64 *first, u64 *last)
{
	if (!take_number(&text, first))
		return false;
	*last = *first;
	if (*text == '-') {
		text++;
		if (!take_number(&text, last))
			return false;
	}
	return !*text && *first <= *last;
}

static struct criterion *find_criterion(struct selection *selection, const struct key *key)
{
	vec_for_each(criterion, &selection->criteria)
		if (criterion->key == key)
			return criterion;
	vec_push(&selection->criteria, (struct criterion){ key });
	return vec_last(&selection->criteria);
}

int selection_add(struct selection *selection, const struct key *key, const char *list,
		  struct error *err)
{
	struct criterion *criterion = find_criterion(selection, key);

	do {
		size_t length = length_of_first_name(list);
		u64 first, last;

		vec_push(&criterion->names, xstrndup(list, length));
		if (!length)
			return error_set(err, EINVAL, "a %s is missing from the list", key->name);
		if (!key->label && !parse_range(*vec_last(&criterion->names), &first, &last))
			return error_set(err, EINVAL,
					 "a %s is a number or a range such as 4-7, not '%s'",
					 key->name, *vec_last(&criterion->names));
		list += length;
	} while (*list++);
	return 0;
}

/* Not through a double, which would lose nanoseconds after 104 days of uptime. */
static bool take_time(const char **text, u64 *time)
{
	u64 seconds;

	if (!**text || **text == ',')
		return true;
	if (!take_number(text, &seconds))
		return false;
	*time = seconds * NS_PER_SECOND;
	if (**text != '.')
		return true;
	for (u64 unit = NS_PER_SECOND / 10; isdigit((u8) * ++*text); unit /= 10)
		*time += (**text - '0') * unit;
	return true;
}

int selection_set_time(struct selection *selection, const char *text, struct error *err)
{
	struct period time = PERIOD_ALWAYS;
	const char *rest = text;

	if (!take_time(&rest, &time.since) || *rest++ != ',' || !take_time(&rest, &time.until) ||
	    *rest || time.since >= time.until)
		return error_set(err, EINVAL,
				 "--time takes START,STOP in seconds, such as 812.25,812.5 or "
				 ",812.5, not '%s'",
				 text);
	selection->time = time;
	return 0;
}

void selection_free(struct selection *selection)
{
	vec_for_each(criterion, &selection->criteria) {
		vec_for_each(name, &criterion->names)
			free(*name);
		vec_free(&criterion->names);
	}
	vec_free(&selection->criteria);
}

/* A name such as "[vdso]" or "operator*" may be meant as it stands. */
static bool is_called(const char *name, const char *label)
{
	return !strcmp(name, label) || !fnmatch(name, label, 0);
}

static bool meets(const struct criterion *criterion, const struct place *place)
{
	const struct key *key = criterion->key;
	__autofree char *brief = key->label ? key->label(place, false) : NULL;
	__autofree char *verbose = key->label ? key->label(place, true) : NULL;
	u64 value = key->value(place), first, last;

	vec_for_each(name, &criterion->names)
		if (brief ? is_called(*name, brief) || is_called(*name, verbose) :
			    parse_range(*name, &first, &last) && value >= first && value <= last)
			return true;
	return false;
}

bool selector_admits(struct selector *selector, const struct place *place)
{
	struct map *verdicts = selector->verdicts;

	vec_for_each(criterion, &selector->selection->criteria) {
		struct map_slot *slot = map_slot(verdicts++, criterion->key->value(place));

		if (slot->value == UNDECIDED)
			slot->value = meets(criterion, place) ? ADMITTED : REFUSED;
		if (slot->value == REFUSED)
			return false;
	}
	return true;
}

void selector_free(struct selector *selector)
{
	for (size_t i = 0; i < ARRAY_SIZE(selector->verdicts); i++)
		map_free(&selector->verdicts[i]);
}
