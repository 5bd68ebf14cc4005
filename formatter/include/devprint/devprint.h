/* devprint's host API, for C and C++. docs/c-api.md is the manual.
 *
 * These functions find libdevprint.so at run time, so a program may link it, preload it or both.
 * Without it they say so on stderr and fail. */
#ifndef DEVPRINT_DEVPRINT_H
#define DEVPRINT_DEVPRINT_H

/* NOLINTBEGIN(modernize-*): this is C */
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <devprint/detail/config.h>

#ifdef __cplusplus
#define DEVPRINT_C_INLINE inline
extern "C" {
#else
#define DEVPRINT_C_INLINE static inline
#endif

/* A field is -1 if it is unknown, or differs within the line. */
typedef struct devprint_line {
  const char* text; /* without its newline; followed by a zero byte */
  size_t size;
  int32_t descriptor; /* where it would have gone: 1 or 2 */
  int32_t level;      /* of a log line: 0 for trace to 4 for error */
  int32_t device;
  int32_t block[3];
  int32_t thread[3];
} devprint_line;

typedef void (*devprint_line_callback)(const devprint_line* line, void* user);
typedef void (*devprint_value_callback)(const void* values, size_t count, void* user);
typedef struct devprint_subscription devprint_subscription;

/* What the library's devprint_api_v1() returns. */
typedef struct devprint_api {
  void (*flush)(void);
  int (*set_line_callback)(devprint_line_callback callback, void* user);
  devprint_subscription* (*subscribe)(const char* channel, size_t value_size,
                                      devprint_value_callback callback, void* user);
  void (*unsubscribe)(devprint_subscription* subscription);
  void (*send_chunk)(const unsigned long long* chunk); /* for the C++ headers */
} devprint_api;

/* Naming dlsym, which the library defines, also keeps a linker's --as-needed from dropping it. */
DEVPRINT_C_INLINE void* devprint_find_symbol(const char* name) {
  void* const library = dlopen("libdevprint.so", RTLD_LAZY | RTLD_NOLOAD);
  if (library != NULL) return dlsym(library, name);
  dlerror(); /* NOLINT(concurrency-mt-unsafe): it is per thread */
  return NULL;
}

/* Hooks the GPU runtimes if the library was loaded after them or after libc, as when only a shared
 * library links it. The C++ headers call this at start-up, and each function below calls it. */
DEVPRINT_C_INLINE void devprint_attach(void) {
  void (*attach)(void) = NULL;
  void* const found = devprint_find_symbol("devprint_attach_v1");
  memcpy((void*)&attach, (const void*)&found, sizeof attach);
  if (attach != NULL) attach();
}

DEVPRINT_C_INLINE const devprint_api* devprint_find_api(void) {
  static const devprint_api* cached;
  static int has_complained;
  const devprint_api* api = __atomic_load_n(&cached, __ATOMIC_ACQUIRE);
  if (api == NULL) {
    const devprint_api* (*get)(void) = NULL;
    void* const found = devprint_find_symbol("devprint_api_v1");
    memcpy((void*)&get, (const void*)&found, sizeof get);
    if (get != NULL) {
      api = get();
      __atomic_store_n(&cached, api, __ATOMIC_RELEASE);
    } else if (__atomic_exchange_n(&has_complained, 1, __ATOMIC_RELAXED) == 0) {
      fputs(DEVPRINT_MISSING_LIBRARY, stderr);
    }
  }
  return api;
}

/* Delivers all that kernels have sent so far, and waits for the callbacks to receive it. It does
 * not wait for kernels. Returns 0, or -1 without the library. */
DEVPRINT_C_INLINE int devprint_flush(void) {
  const devprint_api* const api = devprint_find_api();
  if (api == NULL) return -1;
  api->flush();
  return 0;
}

/* Sends device output to `callback`, a line at a time and on a thread of its own, in place of
 * printing it. A null callback restores printing. The earlier callback has had all its lines when
 * this returns. Returns 0, or -1 with the reason on stderr. */
DEVPRINT_C_INLINE int devprint_set_line_callback(devprint_line_callback callback, void* user) {
  const devprint_api* const api = devprint_find_api();
  return api != NULL ? api->set_line_callback(callback, user) : -1;
}

/* Sends a channel's values to `callback`, many at a time and on a thread of its own, beginning with
 * those that are waiting. Returns null, with the reason on stderr, if it cannot. */
DEVPRINT_C_INLINE devprint_subscription* devprint_subscribe(const char* channel, size_t value_size,
                                                            devprint_value_callback callback,
                                                            void* user) {
  const devprint_api* const api = devprint_find_api();
  return api != NULL ? api->subscribe(channel, value_size, callback, user) : NULL;
}

/* Delivers the values that have been sent, and ends the subscription. Null is ignored. */
DEVPRINT_C_INLINE void devprint_unsubscribe(devprint_subscription* subscription) {
  if (subscription != NULL) devprint_find_api()->unsubscribe(subscription);
}

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
