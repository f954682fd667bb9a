#pragma once

#include <memory>
#include <optional>

#include "remote/request.hpp"
#include "storage/schemes.hpp"

namespace millstream::remote {

/// A storage whose files are fetched by HTTP. Each kind says where a file is, and lists folders.
class Service : public detail::RemoteStorage {
 public:
  FileStatus stat(const std::string& path, const std::stop_token& stop) final;
  FileStatus read(const std::string& path, std::uint64_t offset, std::span<char> into,
                  const std::stop_token& stop) final;
  std::unique_ptr<OpenFile> open(const std::string& path, const std::stop_token& stop) final;
  std::optional<std::string> read_whole(const std::string& path, std::size_t limit,
                                        const std::stop_token& stop) final;

 private:
  /// Gives nothing for a path that can only be a folder.
  virtual std::optional<Resource> file_at(const std::string& path) = 0;
  /// Asked only if no file is at `path`.
  virtual bool is_folder(const std::string& path, const std::stop_token& stop) = 0;

  Resource expect_file_at(const std::string& path);
  bool is_visible_folder(const std::string& path, const std::stop_token& stop);
};

std::unique_ptr<Service> web_service();
std::unique_ptr<Service> s3_service();
std::unique_ptr<Service> hub_service();

}  // namespace millstream::remote
