// Ways in which people print rows, matrices, headers and progress from kernels: idioms NAME
//
// support/idioms.py has the text that each author wants. support/record_idioms.py makes the
// recordings, from a build with -DRECORD.
#include "idioms/common.cuh"
#include "idioms/headers.cuh"
#include "idioms/launches.cuh"
#include "idioms/own_lines.cuh"
#include "idioms/progress.cuh"
#include "idioms/shared_lines.cuh"

int main(int count, char** words) {
  if (const int status = scenario::run(count, words); status != 0) return status;
  synchronize();
}
