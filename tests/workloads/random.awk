# SPDX-License-Identifier: GPL-2.0
# rand() differs between awks. This is Park and Miller's generator, which is exact in a double.

function below(limit) {
	seed = (seed ? seed : 1) * 16807 % 2147483647
	return seed % limit
}
