// The functions behind <devprint/devprint.h>.
#pragma once

#include <devprint/devprint.h>

namespace devprint {

extern const devprint_api c_api;

}  // namespace devprint
