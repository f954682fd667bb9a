#pragma once

#include <cstdint>
#include <limits>

#include "remote/request.hpp"

namespace millstream::remote {

/// What a reply says of the whole object.
struct Edition {
  /// Some servers tell it only by ending the reply.
  std::optional<std::uint64_t> size;
  /// The ETag, or else the time of the last change, or else empty.
  std::string version;
};

/// A range of one edition of an object. After a failure, it goes on from the byte that it had reached.
class Download {
 public:
  static constexpr std::uint64_t to_the_end = std::numeric_limits<std::uint64_t>::max();

  /// It is a RunFault if the object is not of `edition`, or without one, of the first that is seen.
  /// `location` is as for `ask`.
  Download(const Resource& resource, std::uint64_t offset, std::uint64_t end,
           std::optional<Edition> edition = {}, std::string location = {});

  /// Makes the first request, which a read otherwise does. Gives nothing if nothing is there.
  std::optional<Edition> begin(const std::stop_token& stop);
  /// At least one byte, or none at the end.
  std::size_t read_some(std::span<char> into, const std::stop_token& stop);
  /// Fills `into`, unless the range ends first.
  std::size_t read(std::span<char> into, const std::stop_token& stop);

  /// Whether the latest reply was just a range, and not the whole object.
  bool is_ranged() const { return is_ranged_; }
  const std::string& location() const { return location_; }

 private:
  bool connect(const std::stop_token& stop);
  void expect(const Edition& edition);
  std::size_t receive(std::span<char> into, const std::stop_token& stop);

  const Resource* resource_;
  std::uint64_t offset_;
  std::uint64_t end_;
  std::optional<Edition> edition_;
  std::string location_;

  std::unique_ptr<Exchange> reply_;
  bool is_ranged_ = false;
  // The part of the object that the reply has yet to bring.
  std::uint64_t reply_offset_ = 0;
  std::uint64_t reply_end_ = 0;
};

}  // namespace millstream::remote
