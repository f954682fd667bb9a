#pragma once

#include <cstdint>
#include <string>

namespace millstream::detail {

/// Whether an LMDB lists all its pages from `first` to `last` as free. LMDB never writes a page that is freed
/// in the transaction that took it, so a whole file may end before its last page. The library cannot be
/// asked: it maps the file, and would die of SIGBUS if the list itself had been cut off.
bool lmdb_pages_are_free(const std::string& file, std::size_t page_size, std::uint64_t first,
                         std::uint64_t last);

}  // namespace millstream::detail
