/* What the injected library needs of CUPTI's interface, so that it builds without a toolkit.

   CUPTI only ever adds fields to the end of a record. These beginnings hold for CUDA 12 and 13, and
   tests/runner/test_cuda_library.py sets them beside NVIDIA's headers. */
#ifndef STEADYBENCH_CUPTI_H
#define STEADYBENCH_CUPTI_H

#include <stddef.h>
#include <stdint.h>

enum activity_kind {
  ACTIVITY_COPY = 1,
  ACTIVITY_FILL = 2,
  ACTIVITY_DRIVER_CALL = 4,
  ACTIVITY_RUNTIME_CALL = 5,
  ACTIVITY_KERNEL = 10,
  ACTIVITY_PEER_COPY = 22,
  ACTIVITY_MEMORY = 49
};
enum { DOMAIN_DRIVER = 1, DOMAIN_RUNTIME = 2, FLUSH_FORCED = 1, OPERATION_ALLOCATE = 1 };
enum { NO_MORE_RECORDS = 12 };
enum { MEMORY_DEVICE = 3, MEMORY_ARRAY = 4, MEMORY_MANAGED = 5 };

struct kernel_activity {
  uint32_t kind, unused_1[3];
  uint64_t start, end, unused_2;
  uint32_t device, unused_3[12], correlation, unused_4[2];
  const char *name;
};

/* Of a copy, a fill, or a copy between devices. */
struct transfer_activity {
  uint32_t kind;
  uint8_t direction, source, destination, unused_1;
  uint64_t bytes, start, end;
  uint32_t device, unused_2[2], correlation, unused_3[3], peer_correlation;
};

struct call_activity {
  uint32_t kind, function;
  uint64_t start, end;
  uint32_t process, thread, correlation;
};

struct memory_activity {
  uint32_t kind, operation, memory, correlation;
  uint64_t address, bytes, time;
};

typedef void lend_buffer(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used);

/* Each gives 0 for success. */
struct cupti {
  int (*cuptiActivityRegisterCallbacks)(lend_buffer *, take_buffer *);
  int (*cuptiActivityRegisterTimestampCallback)(uint64_t (*)(void));
  int (*cuptiActivityEnable)(int kind);
  int (*cuptiActivityFlushAll)(uint32_t flags);
  int (*cuptiActivityGetNextRecord)(uint8_t *buffer, size_t used, void **record);
  int (*cuptiActivityGetNumDroppedRecords)(void *context, uint32_t stream, size_t *dropped);
  int (*cuptiGetCallbackName)(int domain, uint32_t function, const char **name);
  int (*cuptiGetResultString)(int result, const char **name);
};

#endif
