#pragma once

#include <memory>
#include <string>

#include "millstream/pipeline/storage.hpp"
#include "millstream/readers/detail/parquet_library.hpp"
#include "millstream/readers/parquet.hpp"
#include "parquet/chunk_input.hpp"

namespace millstream::detail {

/// Arrow's C++ library, from the private module.
std::shared_ptr<const ParquetFooter> footer_by_module(ParquetInput& input);

/// For a handler of what Arrow has thrown as it read `input`: throws an Error that names the file and the
/// cause.
[[noreturn]] void throw_from_arrow(const std::string& path, const ChunkInput& input);

std::shared_ptr<const ParquetFooter> read_parquet_footer(const std::string& path,
                                                         const std::shared_ptr<const OpenFile>& file,
                                                         ParquetLibrary* library,
                                                         const std::stop_token& stop = {});

}  // namespace millstream::detail
