#include "millstream/readers/detail/lmdb.hpp"

#include <fmt/format.h>
#include <lmdb.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/fork.hpp"
#include "records/lmdb_pages.hpp"

namespace millstream::detail {
namespace {

/// The local file that `path` goes on past, and its status. Otherwise the status is that of an absent file.
std::pair<std::string, FileStatus> file_on_the_way(std::string path) {
  while (!has_scheme(path) && path.find('/') != std::string::npos) {
    path.erase(path.rfind('/'));
    FileStatus status = stat_file(path);
    if (status.kind == FileKind::file) return {std::move(path), std::move(status)};
    if (status.kind != FileKind::absent) break;
  }
  return {};
}

}  // namespace

struct Lmdb::Environment {
  std::unique_ptr<MDB_env, void (*)(MDB_env*)> handle{nullptr, mdb_env_close};
};

Lmdb::Lmdb(std::string file, const FileStatus& status)
    : file_(std::move(file)),
      state_(settled_state(status)),
      size_(status.size),
      environment_(std::make_unique<Environment>()) {
  open_regular_file(file_);  // Its errors say more than LMDB's.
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
  constexpr std::size_t magic_end = 20;
  const std::string start = first_bytes(file, magic_end);
  return start.size() == magic_end && start.ends_with(std::string_view("\0\xDE\xC0\xEF\xBE", 5));
}

std::shared_ptr<const Lmdb> Lmdb::shared(const std::string& file, const FileStatus& status) {
  static const std::size_t most_kept = std::min(128L, sysconf(_SC_OPEN_MAX) / 8);  // Each holds a descriptor.
  static ForkSafeMutex mutex;
  static std::map<std::string, std::shared_ptr<const Lmdb>> kept;

  const std::uint64_t state = settled_state(status);
  const std::scoped_lock lock(mutex);
  if (kept.size() > most_kept) kept.clear();
  std::shared_ptr<const Lmdb>& database = kept[file];
  if (!database || database->state_ != state) database = std::make_shared<const Lmdb>(file, status);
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

std::optional<std::string> read_lmdb_record(const std::string& path) {
  const auto [file, status] = file_on_the_way(path);
  if (status.kind == FileKind::absent) return std::nullopt;
  std::shared_ptr<const Lmdb> database;
  try {
    database = Lmdb::shared(file, status);
  } catch (const Error&) {
    if (Lmdb::starts_like_one(file)) throw;
    return std::nullopt;
  }
  std::optional<std::string> value = database->get(std::string_view(path).substr(file.size() + 1));
  if (!value) throw Error(path + ": the LMDB has no such key");
  return value;
}

FileStatus stat_lmdb_of(const std::string& path) { return file_on_the_way(path).second; }

}  // namespace millstream::detail
