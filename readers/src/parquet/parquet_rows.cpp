#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>

#include "files/reopen.hpp"
#include "millstream/pipeline/detail/descriptor_permit.hpp"
#include "millstream/pipeline/detail/fork.hpp"
#include "millstream/pipeline/detail/urls.hpp"
#include "millstream/readers/detail/parquet_table.hpp"
#include "millstream/readers/list_files.hpp"
#include "parquet/field_plan.hpp"
#include "parquet/parquet_file.hpp"
#include "parquet/row_group.hpp"

namespace millstream {
namespace detail {
namespace {

/// The latest footers that were read. All those of a large data set would take gigabytes.
class RecentFooters {
 public:
  std::shared_ptr<const ParquetFooter> find(std::size_t file) const {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(kept_, file, &Kept::file);
    return found != kept_.end() ? found->footer : nullptr;
  }

  /// `chunks` is the number of column chunks that it describes, each of which takes about 1 KiB.
  void keep(std::size_t file, std::shared_ptr<const ParquetFooter> footer, std::size_t chunks) {
    constexpr std::size_t most_chunks = 16'384;
    const std::scoped_lock lock(mutex_);
    chunks_ += kept_.emplace_back(file, std::move(footer), chunks).chunks;
    for (; chunks_ > most_chunks && kept_.size() > 1; kept_.pop_front()) chunks_ -= kept_.front().chunks;
  }

 private:
  struct Kept {
    std::size_t file;
    std::shared_ptr<const ParquetFooter> footer;
    std::size_t chunks;
  };

  mutable ForkSafeMutex mutex_;
  std::deque<Kept> kept_;
  std::size_t chunks_ = 0;
};

std::size_t leaves_in(const ArrowSchema& type) {
  std::size_t count = type.n_children == 0 ? 1 : 0;
  for (std::int64_t child = 0; child < type.n_children; ++child) count += leaves_in(*type.children[child]);
  return count;
}

/// Each row group is a shard.
class ParquetFormat final : public ShardFormat {
 public:
  ParquetFormat(const std::vector<std::string>& paths, ParquetOptions options, ParquetLibrary* library,
                bool takes_digits = false)
      : options_(std::move(options)), library_(library), takes_digits_(takes_digits), files_(paths.size()) {
    at_once(paths.size(), [&](std::size_t file) { survey(file, paths[file]); });
    for (StoredFile& file : files_) {
      try {
        reconcile_fields(fields_, std::exchange(file.fields, {}));
      } catch (const Error& error) {
        throw Error({file.path}, {}, error.cause(), error.hint());
      }
      first_shards_.push_back(first_shards_.back() + file.groups.size());
      fingerprint_ = derived(fingerprint_, file.fingerprint);
    }
  }

  std::uint64_t fingerprint() const { return fingerprint_; }
  const std::vector<FieldPlan>& fields() const { return fields_; }

  std::vector<Shard> shards() const override {
    std::vector<Shard> shards;
    shards.reserve(first_shards_.back());
    for (const StoredFile& file : files_) {
      for (const Group& group : file.groups)
        shards.push_back({file.path, group.first_row + 1, group.rows, group.cursor_bytes});
    }
    return shards;
  }

  std::unique_ptr<ShardCursor> open(std::size_t shard, std::uint64_t first, Memory& memory,
                                    const std::stop_token& stop) const override {
    const std::size_t index = std::ranges::upper_bound(first_shards_, shard) - first_shards_.begin() - 1;
    const StoredFile& file = files_[index];
    const Group& group = file.groups[shard - first_shards_[index]];
    RowGroupSource source{file.path, file.remote, footers_.find(index), group.number, group.rows, file.leaves,
                          &options_, &fields_};
    if (!source.file) source.file = reopen_file(file.path, file.status);
    if (!source.footer) {
      source.footer = read_parquet_footer(file.path, source.file, library_, stop);
      footers_.keep(index, source.footer, file.chunks);
    }
    return open_row_group(source, first, memory, stop);
  }

  /// Each strand holds a row group's pages, and resuming fetches a row group for each. Changing this changes
  /// users' batches.
  std::size_t usual_strands(std::span<const Shard> shards) const override {
    std::uint64_t largest = 0;
    for (const StoredFile& file : files_) largest = std::max(largest, file.largest_group);
    std::size_t strands = 16;
    while (strands > 4 && (strands * largest > 256U << 20U || shards.size() < 32 * strands)) strands /= 2;
    return strands;
  }

 private:
  struct Group {
    int number;
    std::uint64_t first_row;
    std::uint64_t rows;
    std::size_t cursor_bytes;
  };

  struct StoredFile {
    std::string path;
    FileStatus status;
    /// It holds no descriptor, and opening it again would take a request.
    std::shared_ptr<const OpenFile> remote;
    std::vector<int> leaves;
    std::vector<FieldPlan> fields;  ///< Until all files have been compared.
    std::vector<Group> groups;      ///< Those that have rows.
    std::size_t chunks = 0;
    std::uint64_t largest_group = 0;
    std::uint64_t fingerprint = 0;
  };

  void survey(std::size_t index, const std::string& path) {
    const DescriptorPermit permit;
    const std::shared_ptr<const OpenFile> opened = open_regular_file(path);
    StoredFile& file = files_[index];
    file = {path, opened->status(), has_scheme(path) ? opened : nullptr};
    const auto footer = read_parquet_footer(path, opened, library_);
    try {
      describe(*footer, file);
    } catch (const RunFault&) {
      throw;
    } catch (const Error& error) {
      throw Error({path}, {}, error.cause(), error.hint());
    } catch (...) {
      throw_from_arrow(path, ChunkInput(opened, {}));
    }
    footers_.keep(index, footer, file.chunks);
  }

  void describe(const ParquetFooter& footer, StoredFile& file) const {
    Exported<ArrowSchema> schema;
    footer.export_schema(schema);
    file.fields = plan_fields(schema, options_.columns);
    if (!takes_digits_) expect_tensors(file.fields);
    for (const FieldPlan& field : file.fields)
      file.leaves.insert(file.leaves.end(), field.leaves.begin(), field.leaves.end());
    const std::vector<std::int64_t> sizes = footer.group_sizes();
    file.chunks = (sizes.size() + 1) * leaves_in(schema);
    file.fingerprint = file.status.size;
    std::uint64_t rows = 0;
    for (int number = 0; number < std::ssize(sizes); ++number) {
      if (sizes[number] < 0 || sizes[number] > std::int64_t{1} << 40U)
        throw Error(fmt::format("the footer is damaged: it gives a row group {} rows", sizes[number]));
      if (sizes[number] == 0) continue;
      const RowGroupLayout layout(footer.chunks(number, file.leaves), sizes[number], file.status.size);
      file.groups.push_back({number, rows, layout.rows(), layout.cursor_bytes()});
      rows += layout.rows();
      file.largest_group = std::max(file.largest_group, layout.unpacked_bytes());
      file.fingerprint = Random({file.fingerprint, rows, layout.ranges().back().end()}).bits();
    }
  }

  ParquetOptions options_;
  ParquetLibrary* library_;
  bool takes_digits_;
  std::vector<StoredFile> files_;
  std::vector<FieldPlan> fields_;
  std::vector<std::size_t> first_shards_{0};
  std::uint64_t fingerprint_ = 0;
  mutable RecentFooters footers_;
};

Reader<Record> rows_in_format(const std::shared_ptr<const ParquetFormat>& format,
                              const ParquetOptions& options) {
  const std::string version = version_of(fmt::to_string(fmt::join(options.columns, "\n")),
                                         options.fill_nulls ? shortest(*options.fill_nulls) : "");
  const auto fingerprint = [hash = format->fingerprint()] { return hash; };
  return sharded_source(format, {.name = "parquet_rows", .version = version, .fingerprint = fingerprint},
                        options.strands);
}

}  // namespace

Reader<Record> parquet_rows(const std::vector<std::string>& files, const ParquetOptions& options,
                            ParquetLibrary* library) {
  require(!files.empty(), "parquet_rows: there must be at least one file");
  return rows_in_format(std::make_shared<const ParquetFormat>(matching_files(files), options, library),
                        options);
}

std::vector<ParquetColumn> parquet_columns(const std::string& path) {
  const ParquetFormat format({path}, {}, footer_by_module, true);
  std::vector<ParquetColumn> columns;
  for (const FieldPlan& field : format.fields()) columns.push_back({field.name, field.type});
  return columns;
}

Reader<Record> parquet_table_rows(const std::string& path, const std::vector<std::string>& columns) {
  const ParquetOptions options{.columns = columns};
  return rows_in_format(
      std::make_shared<const ParquetFormat>(std::vector{path}, options, footer_by_module, true), options);
}

}  // namespace detail

Reader<Record> parquet_rows(const std::vector<std::string>& files, const ParquetOptions& options) {
  return detail::parquet_rows(files, options, detail::footer_by_module);
}

}  // namespace millstream
