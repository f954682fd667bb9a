#include "millstream/pipeline/quarantine.hpp"

#include <filesystem>
#include <fstream>
#include <memory>
#include <mutex>
#include <unordered_set>
#include <utility>

#include "millstream/pipeline/detail/files.hpp"

namespace millstream {
namespace {

class QuarantineList {
 public:
  explicit QuarantineList(std::string path) : path_(std::move(path)) {
    detail::expect_local(path_, "a file that is written");
  }

  void add(const std::string& line) {
    const std::scoped_lock lock(mutex_);
    if (!file_.is_open()) open();
    if (!listed_.insert(std::hash<std::string>()(line)).second) return;
    if (!(file_ << line << '\n' << std::flush)) detail::throw_file_error(path_);
  }

 private:
  void open() {
    std::error_code ignored;  // If there is no folder, opening says so.
    std::filesystem::create_directories(std::filesystem::path(path_).parent_path(), ignored);
    file_.open(path_, std::ios::app);
    if (!file_) detail::throw_file_error(path_);
    if (!std::filesystem::is_regular_file(path_, ignored)) return;
    std::ifstream earlier(path_);
    for (std::string line; std::getline(earlier, line);) {
      listed_.insert(std::hash<std::string>()(line));
      if (earlier.eof()) file_ << '\n';
    }
  }

  std::string path_;
  std::mutex mutex_;
  std::ofstream file_;
  std::unordered_set<std::size_t> listed_;
};

}  // namespace

std::function<void(const Error&)> quarantine(std::string path) {
  return [list = std::make_shared<QuarantineList>(std::move(path))](const Error& error) {
    list->add(detail::one_line(error.what()));
  };
}

}  // namespace millstream
