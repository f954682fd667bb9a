#include "millstream/pipeline/detail/context.hpp"

#include <deque>
#include <mutex>
#include <utility>

namespace millstream::detail {

class FileNames {
 public:
  const std::string& keep(std::string name) {
    const std::scoped_lock lock(mutex_);
    return names_.emplace_back(std::move(name));
  }

 private:
  std::mutex mutex_;
  std::deque<std::string> names_;  // A deque never moves its elements.
};

std::shared_ptr<FileNames> make_file_names() { return std::make_shared<FileNames>(); }

std::string_view Context::begin_file(std::string file) {
  const std::string& kept = file_names->keep(std::move(file));
  current_file = &kept;
  return kept;
}

}  // namespace millstream::detail
