#include "records/lmdb_pages.hpp"

#include <set>
#include <vector>

#include "millstream/pipeline/detail/files.hpp"

namespace millstream::detail {
namespace {

// The layout of MDB_page, MDB_meta and MDB_node in mdb.c, on 64 bits.
constexpr std::size_t page_flags_at = 10;
constexpr std::size_t page_nodes_end_at = 12;
constexpr std::size_t page_header_size = 16;
constexpr std::size_t meta_free_root_at = 80;
constexpr std::size_t meta_transaction_at = 144;
constexpr std::size_t node_flags_at = 4;
constexpr std::size_t node_key_size_at = 6;
constexpr std::size_t node_header_size = 8;
constexpr unsigned branch_page = 1;
constexpr unsigned overflowing_node = 1;

/// The tree of free pages. Each of its values is a count, and that many page numbers.
class FreeList {
 public:
  FreeList(const std::string& file, std::size_t page_size, std::uint64_t pages)
      : file_(open_file(file)), page_size_(page_size), pages_(pages) {
    const bool second = number_at(page_size + meta_transaction_at, 8) > number_at(meta_transaction_at, 8);
    pending_.push_back(number_at((second ? page_size : 0) + meta_free_root_at, 8));
  }

  /// The free pages that lie past the end of the file. If the tree leads there too, they are not all found.
  std::set<std::uint64_t> past_the_end() {
    for (std::set<std::uint64_t> seen; !pending_.empty();) {
      const std::uint64_t page = pending_.back();
      pending_.pop_back();
      if (page >= pages_) return {};
      if (seen.insert(page).second) read_page(page * page_size_);
    }
    return found_;
  }

 private:
  void read_page(std::uint64_t start) {
    const bool branches = (number_at(start + page_flags_at, 2) & branch_page) != 0;
    const std::uint64_t end = number_at(start + page_nodes_end_at, 2);
    for (std::size_t entry = page_header_size; entry < end; entry += 2) {
      const std::uint64_t node = start + number_at(start + entry, 2);
      if (branches) {
        pending_.push_back(number_at(node, 6));
        continue;
      }
      const std::uint64_t value = node + node_header_size + number_at(node + node_key_size_at, 2);
      const bool overflows = (number_at(node + node_flags_at, 2) & overflowing_node) != 0;
      read_value(overflows ? number_at(value, 8) * page_size_ + page_header_size : value);
    }
  }

  /// The numbers fall, so those past the end come first.
  void read_value(std::uint64_t start) {
    for (std::uint64_t count = number_at(start, 8); count > 0; --count) {
      const std::uint64_t page = number_at(start += 8, 8);
      if (page < pages_) break;
      found_.insert(page);
    }
  }

  /// 0 past the end of the file.
  std::uint64_t number_at(std::uint64_t offset, std::size_t size) const {
    std::uint64_t number = 0;
    if (offset < pages_ * page_size_) read_at(*file_, offset, {reinterpret_cast<char*>(&number), size});
    return number;
  }

  std::unique_ptr<OpenFile> file_;
  std::size_t page_size_;
  std::uint64_t pages_;  // In the file.
  std::vector<std::uint64_t> pending_;
  std::set<std::uint64_t> found_;
};

}  // namespace

bool lmdb_pages_are_free(const std::string& file, std::size_t page_size, std::uint64_t first,
                         std::uint64_t last) {
  const std::set<std::uint64_t> free = FreeList(file, page_size, first).past_the_end();
  return free.size() == last - first + 1 && *free.rbegin() == last;
}

}  // namespace millstream::detail
