#include <cstdio>

__device__ void print_from_second_unit(int value) { printf("second %d\n", value); }
