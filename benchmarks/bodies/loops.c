/* Serves one case with the plainest protocol: STEPS dependent lookups in a table of 4 MiB, or with
   -DARITHMETIC as many dependent multiplications. Given a number, it does that so often, and exits. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ENTRIES = 1 << 20 };

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static int by_size(const void *a, const void *b) {
  double difference = *(const double *)a - *(const double *)b;
  return (difference > 0) - (difference < 0);
}

#ifdef ARITHMETIC
static void set_up(void) {}
static uint32_t step(uint32_t at) { return at * at + 12345; }
#else
static uint32_t *table;

/* One cycle through all entries, in random order. */
static void set_up(void) {
  table = malloc(ENTRIES * sizeof *table);
  for (uint32_t i = 0; i < ENTRIES; i++) table[i] = i;
  for (uint32_t i = ENTRIES - 1; i > 0; i--) {
    uint32_t other = rand() % i, kept = table[i];
    table[i] = table[other];
    table[other] = kept;
  }
}
static uint32_t step(uint32_t at) { return table[at]; }
#endif

int main(int count, char **arguments) {
  int steps = atoi(getenv("STEPS")), index, iterations;
  volatile uint32_t position = 1;
  set_up();
  if (count > 1) {
    uint32_t at = position;
    for (long left = steps * atol(arguments[1]); left; left--) at = step(at);
    position = at;
    return 0;
  }
  puts("[{\"label\": \"loop\", \"unit\": \"us\"}]");
  while (fflush(stdout) == 0 && scanf("%d %d", &index, &iterations) == 2) {
    double *times = malloc(iterations * sizeof *times);
    for (int i = 0; i < iterations; i++) {
      double start = microseconds();
      uint32_t at = position;
      for (int left = steps; left; left--) at = step(at);
      position = at;
      times[i] = microseconds() - start;
    }
    qsort(times, iterations, sizeof *times, by_size);
    printf("%.4f\n", times[iterations / 2]);
    free(times);
  }
}
