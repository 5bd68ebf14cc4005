#include "support/file_cache.hpp"

#include <unistd.h>

#include <fstream>
#include <set>

#include "support/catch.hpp"

namespace fs = std::filesystem;

TEST_CASE("trimming keeps the files used last, and whatever is not the store's") {
  const fs::path folder =
      fs::temp_directory_path() / ("devprint-store-" + std::to_string(getpid()));
  fs::create_directory(folder);
  const std::string prefix = "GhIj-0123456789abcdef-";
  auto used = fs::file_time_type::clock::now();
  for (const std::string& name :
       {prefix + "1", prefix + "2", prefix + "3.77", prefix + "4", std::string("notes")}) {
    std::ofstream(folder / name) << std::string(5000, 'x');
    fs::last_write_time(folder / name, used -= std::chrono::hours(1));
  }
  fs::create_symlink("notes", folder / (prefix + "5"));
  const auto left_by = [&](uintmax_t limit) {
    devprint::trim_folder(folder, prefix + "[0-9]", limit);
    std::set<std::string> names;
    for (const auto& each : fs::directory_iterator(folder)) names.insert(each.path().filename());
    return names;
  };
  CHECK(left_by(1 << 20).size() == 6);
  CHECK(left_by(16384) == std::set<std::string>{prefix + "1", prefix + "2", prefix + "5", "notes"});
  CHECK(left_by(0) == std::set<std::string>{prefix + "1", prefix + "5", "notes"});
  fs::remove_all(folder);
}
