#pragma once

#include <memory>
#include <optional>
#include <string>

#include "millstream/pipeline/storage.hpp"
#include "remote/request.hpp"

namespace millstream::remote {

/// Asks for the first byte, since a signed URL allows no HEAD. Gives null if nothing is there.
std::unique_ptr<OpenFile> open_object(Resource resource, const std::stop_token& stop);

/// As `Storage::read`, in one request unless the cache is on.
FileStatus read_range(const Resource& resource, std::uint64_t offset, std::span<char> into,
                      const std::stop_token& stop);

/// As `read_file_if_present`, in one request unless the cache is on.
std::optional<std::string> read_object(const Resource& resource, std::size_t limit,
                                       const std::stop_token& stop);

}  // namespace millstream::remote
