// A stand-in for chipStar's library, which loads a module as that does.
#pragma once

#include <CL/cl.h>

// Builds the binary in the file `cache`. If there is none or it fails to build, compiles and links
// the file `spirv` and saves its binary there. Returns null on any other failure.
[[gnu::visibility("default")]] cl_program load_like_chipstar(cl_context context,
                                                             cl_device_id device, const char* spirv,
                                                             const char* cache);
