/* Where the injected library finds a CUPTI. It needs _GNU_SOURCE. */
#ifndef STEADYBENCH_FIND_CUPTI_H
#define STEADYBENCH_FIND_CUPTI_H

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OLDEST_CUDA = 12, NEWEST_CUDA = 13 };

struct search {
  int cuda;
  char path[PATH_MAX];
};

static int has_cupti(struct search *search, const char *root, size_t length) {
  static const char *const places[] = {"", "/nvidia/cu13/lib", "/nvidia/cuda_cupti/lib", "/lib64",
                                       "/extras/CUPTI/lib64"};
  for (size_t i = 0; i < sizeof places / sizeof *places; ++i) {
    snprintf(search->path, sizeof search->path, "%.*s%s/libcupti.so.%d", (int)length, root,
             places[i], search->cuda);
    if (!access(search->path, R_OK))
      return 1;
  }
  return 0;
}

static int has_cupti_beside(struct dl_phdr_info *object, size_t size, void *search) {
  (void)size;
  const char *const file = object->dlpi_name, *const packages = strstr(file, "-packages/");
  const char *const runtime = strstr(file, "/libcudart.so");
  return (packages && has_cupti(search, file, packages - file + strlen("-packages"))) ||
         (runtime && has_cupti(search, file, runtime - file));
}

static void *programs_cupti(struct search *search) {
  return dl_iterate_phdr(has_cupti_beside, search) ? dlopen(search->path, RTLD_NOW) : NULL;
}

static void *named_cupti(struct search *search, int flags) {
  snprintf(search->path, sizeof search->path, "libcupti.so.%d", search->cuda);
  return dlopen(search->path, RTLD_NOW | flags);
}

static void *loaded_cupti(struct search *search) { return named_cupti(search, RTLD_NOLOAD); }

static void *systems_cupti(struct search *search) { return named_cupti(search, 0); }

static void *offered_cupti(struct search *search) {
  for (const char *root = getenv("STEADYBENCH_TRACE_ROOTS"); root && *root;) {
    const size_t length = strcspn(root, ":");
    if (has_cupti(search, root, length))
      return dlopen(search->path, RTLD_NOW);
    root += length + (root[length] == ':');
  }
  return NULL;
}

/* CUPTI works with later drivers, but not with earlier ones. */
static void *find_cupti(int drivers_cuda) {
  void *(*const sources[])(struct search *) = {loaded_cupti, programs_cupti, systems_cupti,
                                               offered_cupti};
  struct search search;
  void *found = NULL;
  for (size_t i = 0; i < sizeof sources / sizeof *sources; ++i)
    for (search.cuda = NEWEST_CUDA; !found && search.cuda >= OLDEST_CUDA; --search.cuda)
      found = search.cuda <= drivers_cuda ? sources[i](&search) : NULL;
  return found;
}

#endif
