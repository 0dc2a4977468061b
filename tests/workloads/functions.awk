# SPDX-License-Identifier: GPL-2.0
# C for cc1: functions of nested loops, conditions, switches and calls, to be compiled but not run.

function pick(choices,	list, count) {
	count = split(choices, list)
	return list[1 + below(count)]
}

function expression(depth,	left, operator) {
	if (!depth)
		return below(4) ? pick("a b c n v[a&63] v[c&63] p->key p->next->key") : 1 + below(99)
	left = expression(depth - 1)
	operator = pick("+ - * ^ & |")
	return "(" left " " operator " " expression(below(depth)) ")"
}

function statement(depth, callees,	kind, label) {
	kind = depth ? below(6) : 5
	if (kind == 0) {
		printf "for (unsigned i = 0; i < n; i++) {\nv[i] += %s;\n", expression(1)
		block(depth - 1, callees)
		print "}"
	} else if (kind == 1) {
		printf "if (%s > c) {\n", expression(2)
		block(depth - 1, callees)
		print "} else {"
		block(depth - 1, callees)
		print "}"
	} else if (kind == 2) {
		print "switch (a & 7) {"
		for (label = 0; label < 5; label++)
			printf "case %d: b += %s; break;\n", label, expression(2)
		print "}"
	} else if (kind == 3 && callees) {
		printf "c ^= f%d(p->next, v, b);\n", below(callees)
	} else {
		printf "%s += ", pick("a b c")
		print expression(3) ";"
	}
}

function block(depth, callees,	count) {
	for (count = 2 + below(2); count > 0; count--)
		statement(depth, callees)
}

BEGIN {
	print "struct node { struct node *next; unsigned key; };"
	for (f = 0; f < 20; f++) {
		printf "unsigned f%d(struct node *p, unsigned *v, unsigned n)\n", f
		print "{\nunsigned a = n, b = *v, c = p->key;"
		block(3, f)
		print "return a + b + c;\n}"
	}
}
