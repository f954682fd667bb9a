#include "millstream/pipeline/detail/context.hpp"

#include <mutex>
#include <unordered_set>
#include <utility>

namespace millstream::detail {

class FileNames {
 public:
  const std::string& keep(std::string name) {
    const std::scoped_lock lock(mutex_);
    return *names_.insert(std::move(name)).first;
  }

 private:
  std::mutex mutex_;
  std::unordered_set<std::string> names_;  // It never moves its elements.
};

std::shared_ptr<FileNames> make_file_names() { return std::make_shared<FileNames>(); }

std::string_view Context::begin_file(std::string file) {
  const std::string& kept = file_names->keep(std::move(file));
  current_file = &kept;
  return kept;
}

}  // namespace millstream::detail
