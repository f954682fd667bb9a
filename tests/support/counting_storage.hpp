#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <string>
#include <thread>

#include "millstream/pipeline/storage.hpp"

/// Serves local files as "counted://<path>", and counts what is read.
class CountingStorage final : public millstream::Storage {
 public:
  static std::shared_ptr<CountingStorage> install() {
    auto storage = std::make_shared<CountingStorage>();
    millstream::add_storage("counted", storage);
    return storage;
  }

  millstream::FileStatus stat(const std::string& path, const std::stop_token& stop) override {
    millstream::FileStatus status = millstream::storage_for("").stat(local(path), stop);
    if (refuses_absent && status.kind == millstream::FileKind::absent)
      throw millstream::RunFault(path + ": forbidden");
    return status;
  }

  millstream::FileStatus read(const std::string& path, std::uint64_t offset, std::span<char> into,
                              const std::stop_token& stop) override {
    bytes += into.size();
    ++reads;
    std::this_thread::sleep_for(latency);
    while (stalled && !stop.stop_requested()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    if (broken || stop.stop_requested()) throw millstream::RunFault(path + ": no answer");
    return millstream::storage_for("").read(local(path), offset, into, stop);
  }

  millstream::FolderPage list(const std::string& folder, const std::string& from,
                              const std::stop_token& stop) override {
    return millstream::storage_for("").list(local(folder), from, stop);
  }

  std::atomic<std::uint64_t> bytes = 0;
  std::atomic<std::uint64_t> reads = 0;
  std::atomic<bool> stalled = false;
  std::atomic<bool> broken = false;
  bool refuses_absent = false;  ///< As S3 does for a user who may not list.
  std::chrono::milliseconds latency{0};

 private:
  static std::string local(const std::string& path) { return path.substr(path.find("://") + 3); }
};
