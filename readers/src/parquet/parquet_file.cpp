#include "parquet/parquet_file.hpp"

#include <fmt/format.h>

#include <array>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/module.hpp"

namespace millstream::detail {
namespace {

/// Arrow says the same of all these.
void explain_bad_start(const std::string& path, const OpenFile& file) {
  std::string start(64, '\0');
  start.resize(read_at(file, 0, start));
  if (start.starts_with("version https://git-lfs"))
    throw Error({path}, {}, "this is a Git LFS pointer, not the file itself", "run git lfs pull");
  if (start.starts_with("PARE")) throw Error({path}, {}, "encrypted Parquet files are not supported");
  if (!start.starts_with("PAR1")) throw Error({path}, {}, "not a Parquet file");
  std::array<char, 4> end{};
  read_at(file, file.status().size - end.size(), end);
  if (std::string_view(end.data(), end.size()) != "PAR1")
    throw Error({path}, {}, "the file ends before its footer",
                "was it cut short, or is it still being written?");
}

}  // namespace

std::shared_ptr<const ParquetFooter> footer_by_module(ParquetInput& input) {
  using Read = ParquetFooter*(ParquetInput*);
  auto* read = reinterpret_cast<Read*>(module_function(
      "arrow", "millstream_read_footer",
      "it needs Arrow's libraries; for the Python package's command, run pip install 'pyarrow==" ARROW_MAJOR
      ".*'",
      {"Parquet", "run `tools/install build`, which fetches Apache Arrow, and configure the build again"}));
  return std::shared_ptr<const ParquetFooter>(read(&input));
}

void throw_from_arrow(const std::string& path, const ChunkInput& input) {
  input.rethrow_failure();
  rethrow_if_run_fault();
  try {
    throw;
  } catch (const std::exception& error) {
    std::string_view cause = error.what();
    cause = cause.substr(0, cause.find_last_not_of(" \n") + 1);
    throw Error({path}, {}, fmt::format("Arrow cannot read the file: {}", one_line(cause)));
  }
}

std::shared_ptr<const ParquetFooter> read_parquet_footer(const std::string& path,
                                                         const std::shared_ptr<const OpenFile>& file,
                                                         ParquetLibrary* library,
                                                         const std::stop_token& stop) {
  ChunkInput input(file, stop);
  try {
    return library(input);
  } catch (...) {
    input.rethrow_failure();
    rethrow_if_run_fault();
    explain_bad_start(path, *file);
    throw_from_arrow(path, input);
  }
}

}  // namespace millstream::detail
