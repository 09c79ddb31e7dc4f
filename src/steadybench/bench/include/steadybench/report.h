/* Private to steadybench.h: the report with which a case ends. */
#ifndef STEADYBENCH_REPORT_H
#define STEADYBENCH_REPORT_H

#include "checking.h"
#include "implementations.h"
#include "timing.h"

/* Prints `*before` if there is an amount, and makes it a comma for what follows. */
static inline void steadybench_print_amount_(FILE *out, const char **before, const char *key,
                                             double amount) {
  if (amount <= 0)
    return;
  fprintf(out, "%s\"%s\": ", *before, key);
  steadybench_print_float_(out, "", amount);
  *before = ", ";
}

static inline void steadybench_print_work_(FILE *out, const struct steadybench_options_ *options) {
  const char *const opening = ", \"work\": {", *before = opening;
  steadybench_print_amount_(out, &before, "bytes", options->bytes);
  steadybench_print_amount_(out, &before, "flops", options->flops);
  steadybench_print_amount_(out, &before, "items", options->items);
  steadybench_print_amount_(out, &before, "peak_bandwidth", options->peak_bandwidth);
  if (before != opening)
    fputc('}', out);
}

/* A case that does not use steadybench_cuda.h names no clock, as in its stored history. */
static inline void steadybench_print_settings_(FILE *out,
                                               const struct steadybench_options_ *options) {
  const int has_others = steadybench_choose_(1).sweep != NULL;
  if (!options->device) {
    fputs(has_others ? ", \"settings\": {\"process\": \"own\"}" : "", out);
    return;
  }
  fprintf(out, ", \"settings\": {\"process\": \"own\", \"clock\": \"%s\", \"cold_l2\": \"%s\"}",
          options->has_device_clock ? "device" : "host", options->has_cold_l2 ? "yes" : "no");
  fputs(", \"facts\": {\"device\": ", out);
  steadybench_print_text_(out, options->device_name);
  fputs(", \"address\": ", out);
  steadybench_print_text_(out, options->device_address);
  fputc('}', out);
}

/* The fields of one implementation. The first that there is comes after `before`. */
static inline void steadybench_print_seen_(FILE *out, const char *before,
                                           struct steadybench_seen_ *seen, int is_checked) {
  if (seen->has_first_pass) {
    fprintf(out, "%s\"first\": %lld", before, seen->first_pass);
    before = ", ";
  }
  if (seen->host_passes) {
    const size_t most = STEADYBENCH_HOST_TIMES_;
    const size_t count = seen->host_passes < most ? seen->host_passes : most;
    steadybench_print_amount_(out, &before, "host_time",
                              steadybench_median_(seen->host_times, count));
  }
  if (!is_checked)
    return;
  fputs(before, out);
  if (seen->later_parts)
    steadybench_print_results_(out, seen);
  else
    fputs("\"results\": {\"first\": [{\"opaque\": \"a case with no steadybench_check\"}]}", out);
}

static inline void steadybench_print_implementations_(FILE *out,
                                                      const struct steadybench_shared_ *state) {
  int printed = 0;
  fputs(", \"implementations\": {", out);
  STEADYBENCH_EACH_IMPLEMENTATION_(one, state->sweep) {
    if (!steadybench_is_reported_(one))
      continue;
    fputs(printed++ ? ", " : "", out);
    steadybench_print_text_(out, one->name);
    fputs(": {", out);
    steadybench_print_seen_(out, "", one->seen, state->request.check);
    fputc('}', out);
  }
  fputc('}', out);
}

/* The process is always spent: a case may have changed anything in it. */
static inline void steadybench_print_report_(const struct steadybench_shared_ *state) {
  FILE *const out = state->answers;
  const struct steadybench_implementation_ *const base = state->sweep->implementations;
  fputs("{\"ended\": true, \"spent\": true", out);
  steadybench_print_settings_(out, &state->options);
  steadybench_print_work_(out, &state->options);
  if (base->name)
    steadybench_print_implementations_(out, state);
  else
    steadybench_print_seen_(out, ", ", base->seen, state->request.check);
  if (state->request.check && state->has_offered && state->has_rtol)
    steadybench_print_float_(out, ", \"rtol\": ", state->rtol);
  fputs("}\n", out);
  fflush(out);
}

#endif
