# SPDX-License-Identifier: GPL-2.0
# Text for xz: made-up words, a few of them common and most of them rare.

BEGIN {
	vocabulary = 4000
	for (i = 0; i < vocabulary; i++)
		for (letters = 2 + below(8); letters > 0; letters--)
			words[i] = words[i] sprintf("%c", 97 + below(26))

	for (i = 1; i <= 90000; i++)
		printf "%s%s", words[below(1 + below(vocabulary))], i % 12 ? " " : ".\n"
}
