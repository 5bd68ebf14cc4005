// A module that cannot print, so that launching its kernel gives devprint no cause to set up.

// Sets `state` to 1 as it starts, and to 2 if it sees the signal within about two seconds.
extern "C" __global__ void waiter(const volatile int* signal, volatile int* state) {
  *state = 1;
  __threadfence_system();
  for (const long long start = clock64(); clock64() - start < 4'000'000'000;) {
    if (*signal != 0) {
      *state = 2;
      return;
    }
  }
}
