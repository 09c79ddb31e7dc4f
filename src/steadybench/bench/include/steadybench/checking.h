/* Private to steadybench.h: the values that a case offers with steadybench_check.

   They are taken only in set-ups of their own, of one pass and of three. So a value that depends on the
   number of passes is the same on both sides, and a measured pass pays for one untaken branch. */
#ifndef STEADYBENCH_CHECKING_H
#define STEADYBENCH_CHECKING_H

#include "parts.h"

/* A type is one of these plus its size in bytes. */
enum {
  STEADYBENCH_SIGNED_ = 0x100,
  STEADYBENCH_UNSIGNED_ = 0x200,
  STEADYBENCH_REAL_ = 0x300,
  STEADYBENCH_COMPLEX_ = 0x400,
  STEADYBENCH_TEXT_ = 0x500,
  STEADYBENCH_BYTES_ = 0x600,
  STEADYBENCH_STRING_ = 0x700, /* a pointer to text that ends with a zero */
  STEADYBENCH_SIZE_MASK_ = 0xff
};

enum { STEADYBENCH_LATER_PASS_ = 3 };

/* Later values are joined in two more parts: floats, and what must be exactly equal. */
enum { STEADYBENCH_OWN_PARTS_ = 32, STEADYBENCH_PARTS_ = STEADYBENCH_OWN_PARTS_ + 2 };

static inline __attribute__((always_inline)) int steadybench_is_heeded_(void) {
  return (int)__builtin_expect(__atomic_load_n(&steadybench_state_.heeds, __ATOMIC_RELAXED), 0);
}

/* Where the next value goes, to be closed afterwards; null while the case is being measured. */
static inline struct steadybench_part_ *steadybench_open_part_(int is_array, int is_float) {
  struct steadybench_shared_ *const state = &steadybench_state_;
  if (!state->parts) {
    __atomic_store_n(&state->has_offered, 1, __ATOMIC_RELAXED);
    __atomic_store_n(&state->heeds, 0, __ATOMIC_RELAXED);
    return NULL;
  }
  while (__atomic_exchange_n(&state->parts_lock, 1, __ATOMIC_ACQUIRE)) {
  }
  const int is_late = state->offers >= STEADYBENCH_OWN_PARTS_;
  struct steadybench_part_ *const part =
      state->parts + (is_late ? STEADYBENCH_OWN_PARTS_ + !is_float : state->offers++);
  part->is_used = 1;
  part->is_array = is_array || is_late;
  return part;
}

static inline void steadybench_close_part_(void) {
  __atomic_store_n(&steadybench_state_.parts_lock, 0, __ATOMIC_RELEASE);
}

#define STEADYBENCH_LOAD_(type, into)                                                              \
  if (size == sizeof(type)) {                                                                      \
    type loaded;                                                                                   \
    memcpy(&loaded, data, sizeof loaded);                                                          \
    into loaded;                                                                                   \
  }

static inline void steadybench_load_float_(struct steadybench_part_ *part, const void *data,
                                           size_t size) {
  double number = 0;
#if defined(__FLT16_MANT_DIG__) && !defined(__cplusplus)
  __extension__ typedef _Float16 steadybench_half_;
  STEADYBENCH_LOAD_(steadybench_half_, number = (double))
#endif
  STEADYBENCH_LOAD_(float, number = (double))
  STEADYBENCH_LOAD_(double, number =)
  STEADYBENCH_LOAD_(long double, number = (double))
  steadybench_add_float_(part, number, size < sizeof(double) ? 8 * (int)size : 64);
}

static inline void steadybench_load_integer_(struct steadybench_part_ *part, const void *data,
                                             size_t size, int is_signed) {
  uint64_t high = 0, low = 0;
  STEADYBENCH_LOAD_(uint8_t, low =)
  STEADYBENCH_LOAD_(uint16_t, low =)
  STEADYBENCH_LOAD_(uint32_t, low =)
  STEADYBENCH_LOAD_(uint64_t, low =)
  if (size > sizeof low) {
    const size_t low_at = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof low : 0;
    memcpy(&low, (const char *)data + low_at, sizeof low);
    memcpy(&high, (const char *)data + (sizeof low - low_at), sizeof high);
  }
  const int is_negative = is_signed && (size > sizeof low ? high >> 63 : low >> (8 * size - 1));
  if (is_negative) {
    high = size > sizeof low ? ~high + !low : 0;
    low = (~low + 1) & (size < sizeof low ? ((uint64_t)1 << 8 * size) - 1 : ~(uint64_t)0);
  }
  steadybench_add_integer_(part, is_negative, high, low);
}

static inline void steadybench_load_(struct steadybench_part_ *part, const void *data, size_t count,
                                     int type) {
  const int kind = type & ~STEADYBENCH_SIZE_MASK_, halves = kind == STEADYBENCH_COMPLEX_ ? 2 : 1;
  const size_t size = (size_t)((type & STEADYBENCH_SIZE_MASK_) / halves);
  if (kind == STEADYBENCH_STRING_) {
    const char *text;
    memcpy(&text, data, sizeof text);
    text = text ? text : "(null)";
    steadybench_add_bytes_(part, text, strlen(text), 1);
  } else if (kind == STEADYBENCH_TEXT_ || kind == STEADYBENCH_BYTES_) {
    steadybench_add_bytes_(part, data, count, kind == STEADYBENCH_TEXT_);
  } else {
    for (size_t i = 0; i < count * (size_t)halves; ++i) {
      if (kind == STEADYBENCH_REAL_ || kind == STEADYBENCH_COMPLEX_)
        steadybench_load_float_(part, (const char *)data + i * size, size);
      else
        steadybench_load_integer_(part, (const char *)data + i * size, size,
                                  kind == STEADYBENCH_SIGNED_);
    }
  }
}

static inline int steadybench_is_there_(const void *data, size_t count) {
  if (!data && count)
    steadybench_refuse_("error", "steadybench_check was given a null pointer");
  return data || !count;
}

__attribute__((noinline, cold, unused)) static void
steadybench_offer_(const void *data, size_t count, int type, int is_array) {
  const int kind = type & ~STEADYBENCH_SIZE_MASK_, is_complex = kind == STEADYBENCH_COMPLEX_;
  if (!steadybench_is_there_(data, count))
    return;
  struct steadybench_part_ *const part =
      steadybench_open_part_(is_array || is_complex, is_complex || kind == STEADYBENCH_REAL_);
  if (part) {
    steadybench_load_(part, data, count, type);
    steadybench_close_part_();
  }
}

static inline void steadybench_print_parts_(FILE *out, const struct steadybench_part_ *parts) {
  for (int i = 0, printed = 0; i < STEADYBENCH_PARTS_; ++i) {
    char name[48] = "";
    if (!parts[i].is_used)
      continue;
    if (i >= STEADYBENCH_OWN_PARTS_)
      snprintf(name, sizeof name, "%s after #%d",
               i == STEADYBENCH_OWN_PARTS_ ? "floats" : "exact values", STEADYBENCH_OWN_PARTS_);
    else if (i)
      snprintf(name, sizeof name, "#%d", i + 1);
    fputs(printed++ ? ", " : "", out);
    steadybench_print_part_(out, parts + i, name);
  }
}

static inline void steadybench_print_results_(FILE *out, const struct steadybench_seen_ *seen) {
  fputs("\"results\": {\"first\": [", out);
  steadybench_print_parts_(out, seen->first_parts);
  fputs("], \"later\": [[", out);
  steadybench_print_parts_(out, seen->later_parts);
  fputs("]]}", out);
}

#ifndef __cplusplus

/* `each(type, code)` for every arithmetic type but char, which in an array is text. */
#define STEADYBENCH_TYPES_(each)                                                                   \
  each(_Bool, UNSIGNED) each(signed char, SIGNED) each(unsigned char, UNSIGNED)                    \
  each(short, SIGNED) each(unsigned short, UNSIGNED) each(int, SIGNED) each(unsigned, UNSIGNED)    \
  each(long, SIGNED) each(unsigned long, UNSIGNED) each(long long, SIGNED)                         \
  each(unsigned long long, UNSIGNED) each(float, REAL) each(double, REAL) each(long double, REAL)  \
  each(float _Complex, COMPLEX) each(double _Complex, COMPLEX) each(long double _Complex, COMPLEX) \
  STEADYBENCH_WIDE_TYPES_(each) STEADYBENCH_HALF_TYPE_(each)
#ifdef __SIZEOF_INT128__
#define STEADYBENCH_WIDE_TYPES_(each) each(__int128, SIGNED) each(unsigned __int128, UNSIGNED)
#else
#define STEADYBENCH_WIDE_TYPES_(each)
#endif
#ifdef __FLT16_MANT_DIG__
#define STEADYBENCH_HALF_TYPE_(each) each(_Float16, REAL)
#else
#define STEADYBENCH_HALF_TYPE_(each)
#endif

#define STEADYBENCH_POINTER_TO_(type, kind)                                                        \
  type *: STEADYBENCH_##kind##_ + (int)sizeof(type),                                               \
  const type *: STEADYBENCH_##kind##_ + (int)sizeof(type),
#define STEADYBENCH_TYPE_AT_(pointer)                                                              \
  _Generic((pointer), STEADYBENCH_TYPES_(STEADYBENCH_POINTER_TO_)                                  \
           char *: STEADYBENCH_TEXT_, const char *: STEADYBENCH_TEXT_,                             \
           void *: STEADYBENCH_BYTES_, const void *: STEADYBENCH_BYTES_,                           \
           char **: STEADYBENCH_STRING_, const char **: STEADYBENCH_STRING_)

/* The conditional makes an int of a char or a bit-field, and a pointer of an array. */
#define STEADYBENCH_CHECK_ONE_(value)                                                              \
  __extension__({                                                                                  \
    __typeof__(1 ? (value) : 0) steadybench_value_ = (value);                                      \
    steadybench_keep(&steadybench_value_);                                                         \
    if (steadybench_is_heeded_())                                                                  \
      steadybench_offer_(&steadybench_value_, 1, STEADYBENCH_TYPE_AT_(&steadybench_value_), 0);    \
  })
#define STEADYBENCH_CHECK_MANY_(pointer, count)                                                    \
  __extension__({                                                                                  \
    const void *const steadybench_data_ = (pointer);                                               \
    const size_t steadybench_count_ = (size_t)(count);                                             \
    steadybench_keep(steadybench_data_);                                                           \
    if (steadybench_is_heeded_())                                                                  \
      steadybench_offer_(steadybench_data_, steadybench_count_, STEADYBENCH_TYPE_AT_(pointer), 1); \
  })

#endif

#endif
