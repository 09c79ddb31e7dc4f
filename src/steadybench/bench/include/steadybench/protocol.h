/* Private to steadybench.h: the lines of the serve protocol, but for a case's report. */
#ifndef STEADYBENCH_PROTOCOL_H
#define STEADYBENCH_PROTOCOL_H

#include "implementations.h"
#include "json.h"
#include "timing.h"

static inline int steadybench_print_label_(FILE *out, struct steadybench_chosen_ chosen) {
  int width = fprintf(out, "%s", chosen.sweep->name);
  for (size_t axis = 0; axis < chosen.sweep->axis_count; ++axis)
    width += fprintf(out, " %s=%lld", chosen.sweep->axes[axis].name, chosen.values[axis]);
  return width;
}

static inline void steadybench_print_names_(FILE *out, const struct steadybench_sweep_ *sweep) {
  const struct steadybench_implementation_ *one = sweep->implementations;
  for (; one; one = one->next) {
    fputs(one == sweep->implementations ? ", \"implementations\": [" : ", ", out);
    steadybench_print_text_(out, one->name);
  }
  fputc(']', out);
}

static inline void steadybench_print_list_(FILE *out) {
  struct steadybench_chosen_ chosen;
  for (size_t index = 0; (chosen = steadybench_choose_(index)).sweep; ++index) {
    fputs(index ? ", {\"label\": \"" : "[{\"label\": \"", out);
    steadybench_print_label_(out, chosen);
    fputs("\", \"unit\": \"ns\", \"takes\": [\"renew\", \"values\", \"end\", \"check\"", out);
    fputs(steadybench_state_.has_cuda ? ", \"trace\"" : "", out);
    fputs(STEADYBENCH_CAN_COUNT_ ? ", \"count\", \"own\"]" : "]", out);
    for (size_t axis = 0; axis < chosen.sweep->axis_count; ++axis)
      fprintf(out, ", %s\"%s\": %lld", axis ? "" : "\"parameters\": {",
              chosen.sweep->axes[axis].name, chosen.values[axis]);
    if (chosen.sweep->axis_count)
      fprintf(out, "}, \"sweep\": \"%s\"", chosen.sweep->name);
    if (chosen.sweep->implementations->name)
      steadybench_print_names_(out, chosen.sweep);
    fputc('}', out);
  }
  fputs("]\n", out);
  fflush(out);
}

static inline void steadybench_print_refusal_(FILE *out, const char *refusal, const char *reason,
                                              int is_unfair) {
  fprintf(out, "{\"%s\": ", refusal);
  steadybench_print_text_(out, reason);
  fputs(is_unfair ? ", \"unfair\": true}\n" : "}\n", out);
  fflush(out);
}

static inline void steadybench_print_spans_(FILE *out, const struct steadybench_slice_ *slice) {
  for (size_t i = 0; i < slice->done; ++i) {
    const long long *const own = slice->spans + 3 * i;
    fprintf(out, "%s[%lld, %lld, %lld]", i ? ", " : ", \"spans\": [", own[0], own[1], own[2]);
  }
  fputc(']', out);
}

static inline void steadybench_print_answer_(struct steadybench_shared_ *state) {
  FILE *const out = state->answers;
  struct steadybench_slice_ *const slice = &state->slice;
  if (state->request.count) { /* callgrind writes the count; the value asks for `own` */
    steadybench_tell_callgrind_(STEADYBENCH_WRITE_COUNTS_);
    fprintf(out, "{\"value\": %d}\n", steadybench_waits_(state) && !slice->times_wait);
    fflush(out);
    return;
  }
  steadybench_print_nanoseconds_(out, "{\"mean\": ", steadybench_mean_(state));
  if (state->request.wants_values) {
    for (size_t i = 0; i < slice->done; ++i)
      steadybench_print_nanoseconds_(out, i ? ", " : ", \"values\": [", slice->times[i]);
    fputc(']', out);
  }
  if (state->request.trace)
    steadybench_print_spans_(out, slice);
  steadybench_print_nanoseconds_(out, ", \"value\": ",
                                 steadybench_median_(slice->times, slice->done));
  fputs("}\n", out);
  fflush(out);
}

enum { STEADYBENCH_LINE_ = 1024 };

/* Undoes percent-encoding. */
static inline void steadybench_decode_(const char *text, char *decoded) {
  for (; *text; ++decoded) {
    unsigned code = 0;
    int used = 0;
    const int is_encoded = sscanf(text, "%%%2x%n", &code, &used) == 1;
    *decoded = is_encoded ? (char)code : *text;
    text += is_encoded ? used : 1;
  }
  *decoded = 0;
}

/* Returns whether the line is a request. `name` gets that of its implementation, if it has one. */
static inline int steadybench_parse_(const char *line, struct steadybench_request_ *request,
                                     char *name) {
  char word[STEADYBENCH_LINE_];
  int used = 0;
  memset(request, 0, sizeof *request);
  if (sscanf(line, "%zu %zu%n", &request->index, &request->iterations, &used) != 2)
    return 0;
  for (line += used; sscanf(line, "%1023s%n", word, &used) == 1; line += used) {
    if (!strcmp(word, "renew"))
      request->renew = 1;
    else if (!strcmp(word, "values"))
      request->wants_values = 1;
    else if (!strcmp(word, "end"))
      request->end = 1;
    else if (!strcmp(word, "check"))
      request->check = 1;
    else if (!strcmp(word, "count"))
      request->count = 1;
    else if (!strcmp(word, "own"))
      request->own = 1;
    else if (!strcmp(word, "trace"))
      request->trace = 1;
    else if (!strncmp(word, "of=", 3))
      steadybench_decode_(word + 3, name);
    else
      return 0;
  }
  if (!request->iterations || request->iterations > STEADYBENCH_MOST_ITERATIONS_)
    return 0;
  if (request->trace && request->count)
    return 0;
  if (request->wants_values && request->iterations > STEADYBENCH_MOST_VALUES_)
    request->iterations = STEADYBENCH_MOST_VALUES_;
  return steadybench_choose_(request->index).sweep != NULL;
}

/* One that cannot be served is answered here, and leaves the running set-up as it is. */
static inline void steadybench_read_request_(struct steadybench_shared_ *state) {
  struct steadybench_request_ *const request = &state->request;
  char line[STEADYBENCH_LINE_];
  while (fgets(line, sizeof line, state->requests)) {
    char name[STEADYBENCH_LINE_] = "", reason[STEADYBENCH_REASON_];
    if (!steadybench_parse_(line, request, name)) {
      steadybench_print_refusal_(state->answers, "error", "the line is not a request", 0);
      continue;
    }
    request->of = steadybench_named_(steadybench_choose_(request->index).sweep, name);
    if (request->of || request->end)
      return;
    if (*name) {
      snprintf(reason, sizeof reason, "it has no implementation %.900s", name);
      steadybench_print_refusal_(state->answers, "skip", reason, 0);
    } else {
      steadybench_print_refusal_(state->answers, "error", "a request for it needs of=NAME", 0);
    }
  }
  request->iterations = 0;
}

#endif
