#include <cstdio>

#include "self_test.hpp"

DEVPRINT_SELF_TEST_IN_CUDA_OR_HIP
