// The kernel of the programs whose subject is on the host.
#pragma once

#include "common.cuh"

// The delay lets a call that does not wait return before there is any text.
extern "C" __global__ void say(int value, unsigned delay_ms) {
  pause_ms(delay_ms);
  printf("device %d\n", value);
}
