/* A stand-in for libcuda.so.1. It injects as the driver does, and hands records on to CUPTI. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void (*stand_in_tracer)(const void *record);
uint64_t (*stand_in_clock)(void);
const char *stand_in_functions[256] = {"cuDriverGetVersion"};

void stand_in_record(const void *record) {
  if (stand_in_tracer)
    stand_in_tracer(record);
}

int cuDriverGetVersion(int *version) {
  const char *const given = getenv("STAND_IN_CUDA");
  uint64_t record[16] = {4, stand_in_clock ? stand_in_clock() : 0};
  *version = 1000 * (given ? atoi(given) : 13);
  stand_in_record(record);
  return 0;
}

int cuInit(unsigned flags) {
  const char *const path = getenv("CUDA_INJECTION64_PATH");
  void *const library = path ? dlopen(path, RTLD_NOW) : NULL;
  int (*initialize)(void) = library ? dlsym(library, "InitializeInjection") : NULL;
  return flags || (initialize && !initialize());
}
