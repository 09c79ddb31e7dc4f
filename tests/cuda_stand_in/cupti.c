/* A stand-in for CUPTI: it keeps the records of enabled kinds in the buffers of its latest client. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { RECORD_BYTES = 128, MOST_BYTES = 50 * RECORD_BYTES };

extern void (*stand_in_tracer)(const void *record);
extern uint64_t (*stand_in_clock)(void);
extern const char *stand_in_functions[];

static void (*lend)(uint8_t **, size_t *, size_t *);
static void (*take)(void *, uint32_t, uint8_t *, size_t, size_t);
static uint8_t *buffer;
static size_t size, used, lost;
static uint64_t enabled;

int cuptiActivityFlushAll(uint32_t flags) {
  if (buffer)
    take(NULL, flags, buffer, size, used);
  buffer = NULL;
  return used = 0;
}

static void keep(const void *record) {
  size_t most;
  if (!(enabled >> *(const uint32_t *)record & 1))
    return;
  if (getenv("STAND_IN_NO_BUFFERS") && ++lost)
    return;
  if (!buffer)
    lend(&buffer, &size, &most);
  memcpy(buffer + used, record, RECORD_BYTES);
  if ((used += RECORD_BYTES) == MOST_BYTES)
    cuptiActivityFlushAll(0);
}

int cuptiActivityRegisterCallbacks(void *lender, void *taker) {
  lend = lender, take = taker, stand_in_tracer = keep;
  return getenv("STAND_IN_REFUSES") ? 39 : 0;
}

int cuptiActivityRegisterTimestampCallback(uint64_t (*clock)(void)) {
  stand_in_clock = clock;
  return 0;
}

int cuptiActivityEnable(int kind) {
  enabled |= 1ULL << kind;
  return 0;
}

int cuptiActivityGetNextRecord(uint8_t *records, size_t bytes, uint8_t **record) {
  *record = *record ? *record + RECORD_BYTES : records;
  if (*record >= records + bytes)
    return 12;
  return (*record)[RECORD_BYTES - 1] ? 21 : 0; /* that byte marks it as incomplete */
}

int cuptiActivityGetNumDroppedRecords(void *context, uint32_t stream, size_t *dropped) {
  *dropped = lost + (!context && stream && getenv("STAND_IN_DROPS"));
  return 0;
}

int cuptiGetCallbackName(int domain, uint32_t function, const char **name) {
  *name = stand_in_functions[function];
  return !domain;
}

int cuptiGetResultString(int result, const char **name) {
  *name = result == 39 ? "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED" : "CUPTI_ERROR_UNKNOWN";
  return 0;
}

static void lend_other(uint8_t **records) { *records = malloc(MOST_BYTES); }

static void take_other(void) {}

void stand_in_other_client(void) {
  cuptiActivityFlushAll(0);
  cuptiActivityRegisterCallbacks(lend_other, take_other);
}
