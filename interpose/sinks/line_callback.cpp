#include "sinks/line_callback.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/pipeline.hpp"
#include "support/process_local.hpp"

namespace devprint {
namespace {

thread_local bool is_callback_thread = false;

void call_for_each(std::string_view packed, devprint_line_callback callback, void* user) {
  is_callback_thread = true;
  while (!packed.empty()) {
    devprint_line next;
    packed.remove_prefix(packed.copy(reinterpret_cast<char*>(&next), sizeof next));
    next.text = packed.data();
    packed.remove_prefix(next.size + 1);
    callback(&next, user);
  }
}

}  // namespace

bool line_callback::is_running_on_this_thread() { return is_callback_thread; }

void line_callback::set(devprint_line_callback callback, void* user) {
  if (is_callback_thread) throw std::logic_error("the line callback cannot replace itself");
  const std::lock_guard lock(setting_);
  auto& output = process_local<pipeline>();
  // When one callback replaces another, the lines between them wait in the queue.
  if (callback == nullptr) output.divert_lines(nullptr);
  queue_.stop();
  if (callback == nullptr) return;
  queue_.start([=](std::string_view packed) { call_for_each(packed, callback, user); });
  output.divert_lines(this);
}

void line_callback::write(const line_list& lines) {
  packed_.clear();
  std::string_view rest = lines.text;
  for (const origin_run& each : lines.origins) {
    const std::string_view text = rest.substr(0, each.size);
    pack(text.substr(0, text.size() - (text.ends_with('\n') ? 1 : 0)), each.from);
    rest.remove_prefix(each.size);
  }
  queue_.push(packed_);
}

void line_callback::pack(std::string_view text, const origin& from) {
  devprint_line fields{
      .text = nullptr,
      .size = text.size(),
      .descriptor = from.which == stream::out ? 1 : 2,
      .level = from.level != wire::level::none ? static_cast<int32_t>(from.level) : origin::unknown,
      .device = from.device,
      .block = {origin::unknown, origin::unknown, origin::unknown},
      .thread = {origin::unknown, origin::unknown, origin::unknown}};
  if (from.has_block()) std::ranges::copy(from.block_coordinates(), fields.block);
  if (from.has_thread()) std::ranges::copy(from.thread_coordinates(), fields.thread);
  packed_.append(reinterpret_cast<const char*>(&fields), sizeof fields)
      .append(text)
      .push_back('\0');
}

}  // namespace devprint
