// Four work-items report a failed assertion as chipStar does: a character at a time.
#include <CL/opencl.hpp>
#include <iostream>

constexpr const char* source = R"(
__constant char message[] = "main.cu:21: assertion failed in work-item ";

__kernel void report(void) {
  for (int at = 0; message[at] != 0; ++at) {
    printf("%c", message[at]);
    barrier(CLK_LOCAL_MEM_FENCE);  // keeps a CPU's work-items in step, as a GPU's are
  }
  printf("%d\n", (int)get_global_id(0));
})";

int main() try {
  const cl::Program program(source, /*build=*/true);
  cl::KernelFunctor<> report(program, "report");
  report(cl::EnqueueArgs(cl::NDRange(4), cl::NDRange(4))).wait();
} catch (const std::exception& error) {
  std::cerr << "opencl_assert: " << error.what() << " failed; is an OpenCL runtime installed?\n";
  return 1;
}
