// Another library that provides HIP, as chipStar does. Unlike ROCm with no GPU, it can succeed.
#pragma GCC visibility push(default)
extern "C" {

int hipDeviceSynchronize() { return 42; }

// The stream stands for the result.
int hipStreamQuery(const int* stream) { return *stream; }

int hipLaunchHostFunc(void* /*stream*/, void (*callback)(void*), void* data) {
  callback(data);
  return 0;
}

int hipStreamAddCallback(void* stream, void (*callback)(void*, int, void*), void* data,
                         unsigned /*flags*/) {
  callback(stream, 0, data);
  return 0;
}

int hipGetProcAddress(const char* /*name*/, void** function) {
  *function = reinterpret_cast<void*>(+[] { return 43; });
  return 0;
}
}
#pragma GCC visibility pop
