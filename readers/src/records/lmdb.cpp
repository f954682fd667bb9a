#include "millstream/readers/detail/lmdb.hpp"

#include <fmt/format.h>
#include <lmdb.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <utility>

#include "millstream/pipeline/error.hpp"
#include "millstream/readers/file.hpp"
#include "records/lmdb_pages.hpp"

namespace millstream::detail {

struct Lmdb::Environment {
  std::unique_ptr<MDB_env, void (*)(MDB_env*)> handle{nullptr, mdb_env_close};
};

Lmdb::Lmdb(std::string file)
    : file_(std::move(file)), state_(state_of({file_})), environment_(std::make_unique<Environment>()) {
  std::error_code failure;
  size_ = std::filesystem::file_size(file_, failure);
  check(failure.value());
  if (size_ == 0) check(MDB_INVALID);

  MDB_env* handle = nullptr;
  check(mdb_env_create(&handle));
  environment_->handle.reset(handle);
  // Otherwise it maps as much as its writer reserved, which is often a terabyte.
  check(mdb_env_set_mapsize(handle, size_));
  check(mdb_env_open(handle, file_.c_str(), MDB_RDONLY | MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOTLS, 0));

  // Touching a page past the end of the file would raise SIGBUS.
  MDB_envinfo info{};
  MDB_stat statistics{};
  check(mdb_env_info(handle, &info));
  check(mdb_env_stat(handle, &statistics));
  const std::uint64_t pages = size_ / statistics.ms_psize;
  if (info.me_last_pgno >= pages &&
      !lmdb_pages_are_free(file_, statistics.ms_psize, pages, info.me_last_pgno))
    throw Error({file_}, {}, "the LMDB is cut short");
}

Lmdb::~Lmdb() = default;

bool Lmdb::starts_like_one(const std::string& file) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return false;  // A pipe would lose what is read.
  std::array<char, 20> start{};
  std::ifstream(file, std::ios::binary).read(start.data(), start.size());
  return std::string_view(start.data(), start.size()).ends_with(std::string_view("\0\xDE\xC0\xEF\xBE", 5));
}

std::shared_ptr<const Lmdb> Lmdb::shared(const std::string& file) {
  static const std::size_t most_kept = std::min(128L, sysconf(_SC_OPEN_MAX) / 8);  // Each holds a descriptor.
  static std::mutex mutex;
  static std::map<std::string, std::shared_ptr<const Lmdb>> kept;

  const std::uint64_t state = state_of({file});
  const std::scoped_lock lock(mutex);
  if (kept.size() > most_kept) kept.clear();
  std::shared_ptr<const Lmdb>& database = kept[file];
  if (!database || database->state_ != state) database = std::make_shared<const Lmdb>(file);
  return database;
}

std::optional<std::string> Lmdb::get(std::string_view key) const {
  MDB_txn* transaction = nullptr;
  check(mdb_txn_begin(environment_->handle.get(), nullptr, MDB_RDONLY, &transaction));
  const std::unique_ptr<MDB_txn, void (*)(MDB_txn*)> ended(transaction, mdb_txn_abort);
  MDB_dbi table = 0;
  check(mdb_dbi_open(transaction, nullptr, 0, &table));

  MDB_val name{key.size(), const_cast<char*>(key.data())};
  MDB_val value{};
  const int status = mdb_get(transaction, table, &name, &value);
  if (status == MDB_NOTFOUND) return std::nullopt;
  check(value.mv_size > size_ ? MDB_CORRUPTED : status);
  return std::string(static_cast<const char*>(value.mv_data), value.mv_size);
}

void Lmdb::check(int status) const {
  if (status > 0) throw_system_error(file_, status);  // Its own codes are negative.
  if (status != MDB_SUCCESS) throw Error(fmt::format("{}: {}", file_, mdb_strerror(status)));
}

}  // namespace millstream::detail
