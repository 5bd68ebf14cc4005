// What --stats reports.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

namespace devprint {

// Thread-safe. Text and stalls are counted only under --stats, and modules always: Python may ask
// for the report after they have loaded.
class statistics {
 public:
  void count_text(std::string_view text);
  // A kernel has had to wait for the host to make room.
  void count_stall() { ++stalls_; }

  // `name` says where it came from.
  void count_grafted_module(std::string_view name);
  void count_ungrafted_module(std::string_view name, std::string_view reason);
  void count_silent_module() { ++silent_modules_; }

  [[nodiscard]] bool is_empty() const;
  // Lines that begin with "devprint:".
  [[nodiscard]] std::string report() const;

 private:
  void count_module(std::string_view name, std::string_view outcome);

  std::atomic<uint64_t> lines_ = 0;
  std::atomic<uint64_t> bytes_ = 0;
  std::atomic<uint64_t> stalls_ = 0;
  std::atomic<uint64_t> silent_modules_ = 0;
  mutable std::mutex mutex_;
  std::map<std::string, uint64_t> modules_;  // by what is said of them
};

}  // namespace devprint
