// SPDX-License-Identifier: GPL-2.0
/* loader LIBRARY...: loads each in turn at one address, runs its work() and unloads it. */
#include <dlfcn.h>

#include "workload.h"

int main(int argc, char **argv)
{
	void *first_base = NULL;

	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		void (*work)(void) = library ? dlsym(library, "work") : NULL;
		Dl_info info;

		if (!work || !dladdr(work, &info))
			errx(EXIT_FAILURE, "%s", dlerror());
		first_base = first_base ?: info.dli_fbase;
		if (info.dli_fbase != first_base)
			errx(EXIT_FAILURE, "%s was loaded at another address", argv[i]);
		work();
		dlclose(library);
	}
	return EXIT_SUCCESS;
}
