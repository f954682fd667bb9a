#include "mnist/image_table.hpp"

#include <sys/mman.h>

#include <memory>

namespace millstream::detail {
namespace {

/// Makes room in huge pages where the system gives them, since each shuffled image would miss the TLB.
void reserve_huge(std::string& bytes, std::size_t room) {
  constexpr std::size_t huge_page = 2U << 20U;
  std::string larger;
  larger.reserve(room);
  void* first = larger.data();
  if (std::align(huge_page, huge_page, first, room) != nullptr)
    madvise(first, room - room % huge_page, MADV_HUGEPAGE);
  bytes = std::move(larger.append(bytes));
}

}  // namespace

void ImageTable::append(std::string_view more) {
  const std::size_t size = bytes.size() + more.size();
  if (size > 1U << 30U) throw Error({path}, {}, "the contents are over the limit of 1 GiB");
  if (size > bytes.capacity()) reserve_huge(bytes, 2 * size);
  bytes += more;
}

}  // namespace millstream::detail
