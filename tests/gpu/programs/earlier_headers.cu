// All that the library can see of a program that was built with the headers of wire version 1.
#include "runtime.cuh"

namespace devprint::detail {

struct module_link {
  void* state;
  unsigned long long has_complained;
};
template <int = 0>
__device__ module_link devprint_headers_v1;

}  // namespace devprint::detail

static __global__ void kernel() {
  const devprint::detail::module_link& link = devprint::detail::devprint_headers_v1<>;
  if (link.state != nullptr) printf("it would write packets of version 1\n");
  if (link.has_complained == 0) printf("it would say that the library is missing\n");
  printf("plain\n");
}

int main() {
  for (int launch = 0; launch < 2; ++launch) kernel<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
