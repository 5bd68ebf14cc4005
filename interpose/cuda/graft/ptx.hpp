// The graft for PTX.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace devprint::cuda {

// The registers that a kernel gets with the stock printf, or nothing if they need not be kept.
using register_counter = std::function<std::optional<int>(const std::string& kernel)>;

bool ptx_prints(std::string_view ptx);

// Appends the writer to PTX that prints, and calls it in place of vprintf. Lines keep their
// numbers. Left alone, the compiler would add the writer's registers to each kernel's own, and a
// block that fitted before might not launch; so kernels are held to `stock_registers`. Throws
// refusal.
std::string graft_ptx(std::string_view ptx, const register_counter& stock_registers);

// For a unit that is to be linked with writer_fatbin(): only calls that in place of vprintf.
std::string redirect_ptx(std::string_view ptx);

}  // namespace devprint::cuda
