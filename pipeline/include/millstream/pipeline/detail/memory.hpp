#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

namespace millstream::detail {

/// A run's memory limit. Sequences get what they must hold, caches most of the rest, and read-ahead
/// what is left.
class Memory {
 public:
  using Count = std::atomic<std::size_t>;

  /// 0 means half of the memory of the machine or container.
  explicit Memory(std::size_t limit);

  /// A stream that reads ahead counts as one more lane, for as long as it is open.
  void add_lane() { ++lanes_; }
  void remove_lane() { --lanes_; }
  /// Before the run starts.
  void add_cache(const std::shared_ptr<const Count>& bytes);

  /// What one lane may have in flight.
  std::size_t lane_share() const;
  /// What the caches may still take; negative if they must give some back.
  std::ptrdiff_t cache_room() const;
  std::size_t limit() const { return limit_; }

 private:
  friend class Reservation;
  std::size_t cached() const;
  std::size_t unreserved() const;

  std::size_t limit_;
  Count lanes_ = 0;
  Count reserved_ = 0;
  std::vector<std::shared_ptr<const Count>> caches_;
};

/// The part of the limit that one sequence holds. It only grows, so that whether a chain fits does not
/// depend on timing.
class Reservation {
 public:
  /// `capacity` is the most samples that the sequence will hold, or SIZE_MAX if that is not known. `most` is
  /// raised to the size of the reservation.
  Reservation(Memory& memory, Memory::Count& most, std::size_t capacity)
      : memory_(&memory), most_(&most), capacity_(capacity) {}
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { memory_->reserved_ -= bytes_; }

  /// Throws an Error that names the limit needed, if `samples` that take `bytes` do not fit.
  void cover(std::size_t bytes, std::size_t samples) {
    if (bytes > bytes_) grow(bytes, samples);
  }

 private:
  void grow(std::size_t bytes, std::size_t samples);

  Memory* memory_;
  Memory::Count* most_;
  std::size_t capacity_;
  std::size_t bytes_ = 0;
};

/// The memory of the machine, or the tightest limit on this process's cgroup.
std::size_t machine_memory(const std::string& root = "/");

/// "128M", as the command takes it, rounded up.
std::string size_text(double bytes);

}  // namespace millstream::detail
