/* Records what a process does with CUDA. The driver loads it, and calls InitializeInjection.

   It writes three files into the folder that STEADYBENCH_TRACE names, which `trace_files.py` reads:
   ID.records, ID.names with a line for each name's number, and last ID.end. That is empty if the
   trace is whole, and else has a word for the reason and any detail. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "cupti.h"
#include "find_cupti.h"

enum { BUFFER_BYTES = 4 << 20, BATCH_RECORDS = 1024, MOST_RECORDS = 10000000 };
enum record_kind { KERNEL, COPY, FILL, CALL, ALLOCATION, RELEASE, EXIT };

struct record {
  uint32_t kind;
  uint32_t name; /* of a copy: its direction, and in the next two bytes its kinds of memory */
  uint32_t correlation; /* the same for a call and the work that it submitted */
  uint32_t place;       /* a device, or a call's thread */
  uint64_t start, end;  /* by CLOCK_MONOTONIC; memory has its address in place of an end */
  uint64_t bytes;
};

struct name {
  const char *text;
  uint32_t number;
};

static struct cupti cupti;
static int (*driver_version)(int *);
static char stem[PATH_MAX]; /* of this process's files */
static _Atomic pid_t traced; /* not a child that it forks, which inherits all this */
static atomic_int buffers_out;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of all below */
static const char *fault;
static void *names;
static uint32_t name_count;
static struct record batch[BATCH_RECORDS];
static size_t batched, written;
static uint64_t latest_call;

static uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

/* No file is kept open, since the program may close descriptors that it does not know. */
static void append(const char *suffix, const void *data, size_t size) {
  char path[PATH_MAX + 16];
  snprintf(path, sizeof path, "%s.%s", stem, suffix);
  const int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (file < 0 || write(file, data, size) != (ssize_t)size)
    fault = "unwritten";
  if (file >= 0)
    close(file);
}

static int by_text(const void *left, const void *right) {
  return strcmp(((const struct name *)left)->text, ((const struct name *)right)->text);
}

static uint32_t number_of(const char *text) {
  struct name wanted = {text ? text : "", name_count}, **known = tfind(&wanted, &names, by_text);
  if (known)
    return (*known)->number;
  struct name *const added = malloc(sizeof *added);
  if (!added || !(wanted.text = strdup(wanted.text))) {
    free(added);
    fault = "dropped";
    return 0;
  }
  *added = wanted;
  tsearch(added, &names, by_text);
  append("names", wanted.text, strcspn(wanted.text, "\n"));
  append("names", "\n", 1);
  return name_count++;
}

static void write_batch(void) {
  if ((written += batched) > MOST_RECORDS)
    fault = "overlong";
  else
    append("records", batch, batched * sizeof *batch);
  batched = 0;
}

static void add(struct record record) {
  if (record.kind <= FILL && (!record.start || record.end < record.start))
    fault = "unfinished";
  batch[batched++] = record;
  if (batched == BATCH_RECORDS)
    write_batch();
}

/* Calls that only ask are most of a framework's, and a program may poll without end. */
static void add_call(const struct call_activity *call) {
  static const char *const questions[] = {"Get", "Query", "Peek", "IsCapturing", "Occupancy"};
  const char *name = NULL;
  const int domain = call->kind == ACTIVITY_DRIVER_CALL ? DOMAIN_DRIVER : DOMAIN_RUNTIME;
  if (call->start > latest_call)
    latest_call = call->start;
  if (cupti.cuptiGetCallbackName(domain, call->function, &name) || !name)
    name = "";
  for (size_t i = 0; i < sizeof questions / sizeof *questions; ++i)
    if (strstr(name, questions[i]))
      return;
  add((struct record){CALL, number_of(name), call->correlation, call->thread, call->start,
                      call->end, 0});
}

static void add_activity(const void *activity) {
  const struct kernel_activity *const kernel = activity;
  const struct transfer_activity *const transfer = activity;
  const struct memory_activity *const memory = activity;
  switch (kernel->kind) {
  case ACTIVITY_KERNEL:
    add((struct record){KERNEL, number_of(kernel->name), kernel->correlation, kernel->device,
                        kernel->start, kernel->end, 0});
    break;
  case ACTIVITY_COPY:
  case ACTIVITY_PEER_COPY:
  case ACTIVITY_FILL:
    add((struct record){
        transfer->kind == ACTIVITY_FILL ? FILL : COPY,
        transfer->direction | transfer->source << 8 | transfer->destination << 16,
        transfer->kind == ACTIVITY_PEER_COPY ? transfer->peer_correlation : transfer->correlation,
        transfer->device, transfer->start, transfer->end, transfer->bytes});
    break;
  case ACTIVITY_DRIVER_CALL:
  case ACTIVITY_RUNTIME_CALL:
    add_call(activity);
    break;
  case ACTIVITY_MEMORY:
    if (memory->memory >= MEMORY_DEVICE && memory->memory <= MEMORY_MANAGED)
      add((struct record){memory->operation == OPERATION_ALLOCATE ? ALLOCATION : RELEASE, 0,
                          memory->correlation, 0, memory->time, memory->address, memory->bytes});
  }
}

static void lend(uint8_t **buffer, size_t *size, size_t *most_records) {
  *buffer = calloc(1, BUFFER_BYTES);
  *size = *buffer ? BUFFER_BYTES : 0;
  *most_records = 0;
  buffers_out += *buffer != NULL;
}

static void note_dropped(void *context, uint32_t stream) {
  size_t dropped = 0;
  if (!cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped) && dropped)
    fault = "dropped";
}

static void take(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
  (void)size;
  void *activity = NULL;
  int result = NO_MORE_RECORDS;
  pthread_mutex_lock(&lock);
  while (used && !(result = cupti.cuptiActivityGetNextRecord(buffer, used, &activity)))
    add_activity(activity);
  if (result != NO_MORE_RECORDS) /* an incomplete record hides all that follow it */
    fault = "unfinished";
  write_batch();
  note_dropped(context, stream);
  pthread_mutex_unlock(&lock);
  --buffers_out;
  free(buffer);
}

/* Another client of CUPTI takes the records over without a word. Then a last call goes unseen. */
static void finish(void) {
  pid_t self = getpid();
  if (!atomic_compare_exchange_strong(&traced, &self, 0))
    return;
  int version;
  const uint64_t before = now();
  driver_version(&version);
  const int failed = cupti.cuptiActivityFlushAll(FLUSH_FORCED);
  pthread_mutex_lock(&lock);
  add((struct record){.kind = EXIT, .start = before});
  write_batch();
  note_dropped(NULL, 0); /* those that got no buffer, and so no call of `take` */
  if (failed || buffers_out > 0 || (latest_call < before && !fault))
    fault = dlopen("libnvidia-opencl.so.1", RTLD_NOW | RTLD_NOLOAD) ? "opencl" : "displaced";
  append("end", fault ? fault : "", fault ? strlen(fault) : 0);
  pthread_mutex_unlock(&lock);
}

/* Forked workers end in this way, which skips the exit handlers. So the library is preloaded too. */
void _exit(int status) {
  finish();
  for (;;)
    syscall(SYS_exit_group, status);
}

void _Exit(int status) { _exit(status); }

#define BIND(name) (*(void **)&cupti.name = dlsym(library, #name))

static int bind_cupti(void) {
  int version = 0;
  void *const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  *(void **)&driver_version = driver ? dlsym(driver, "cuDriverGetVersion") : NULL;
  void *const library =
      driver_version && !driver_version(&version) ? find_cupti(version / 1000) : NULL;
  return library && BIND(cuptiActivityRegisterCallbacks) &&
         BIND(cuptiActivityRegisterTimestampCallback) && BIND(cuptiActivityEnable) &&
         BIND(cuptiActivityFlushAll) && BIND(cuptiActivityGetNextRecord) &&
         BIND(cuptiActivityGetNumDroppedRecords) && BIND(cuptiGetCallbackName) &&
         BIND(cuptiGetResultString);
}

static int is_too_old(void) {
  int version;
  return driver_version && !driver_version(&version) && version / 1000 < OLDEST_CUDA;
}

static int start_cupti(void) {
  static const int kinds[] = {ACTIVITY_KERNEL,      ACTIVITY_COPY,        ACTIVITY_PEER_COPY,
                              ACTIVITY_FILL,        ACTIVITY_MEMORY,      ACTIVITY_DRIVER_CALL,
                              ACTIVITY_RUNTIME_CALL};
  int result = cupti.cuptiActivityRegisterCallbacks(lend, take);
  if (!result)
    result = cupti.cuptiActivityRegisterTimestampCallback(now);
  for (size_t i = 0; !result && i < sizeof kinds / sizeof *kinds; ++i)
    result = cupti.cuptiActivityEnable(kinds[i]);
  return result;
}

static int run_python(void *code) {
  int (*run)(const char *);
  *(void **)&run = dlsym(RTLD_DEFAULT, "PyRun_SimpleString");
  if (run)
    run(code);
  return 0;
}

/* Only from inside a Python program can its allocators be asked what they have handed out. */
static void enter_python(void) {
  int (*is_running)(void), (*call_soon)(int (*)(void *), void *);
  *(void **)&is_running = dlsym(RTLD_DEFAULT, "Py_IsInitialized");
  *(void **)&call_soon = dlsym(RTLD_DEFAULT, "Py_AddPendingCall");
  char *const code = getenv("STEADYBENCH_TRACE_PYTHON");
  if (code && is_running && call_soon && is_running())
    call_soon(run_python, code);
}

/* Whatever goes wrong here, the program goes on. */
int InitializeInjection(void) {
  const char *const folder = getenv("STEADYBENCH_TRACE"), *why = "";
  if (!folder || *stem)
    return 1;
  snprintf(stem, sizeof stem, "%s/%d-%llu", folder, (int)getpid(), (unsigned long long)now());
  append("records", "", 0);
  int result;
  if (!bind_cupti()) {
    why = is_too_old() ? "old" : "absent";
    append("end", why, strlen(why));
  } else if ((result = start_cupti())) {
    cupti.cuptiGetResultString(result, &why);
    append("end", "refused ", strlen("refused "));
    append("end", why, why ? strlen(why) : 0);
  } else {
    traced = getpid();
    atexit(finish);
    enter_python();
  }
  return 1;
}
