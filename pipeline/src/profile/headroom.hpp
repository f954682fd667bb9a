#pragma once

#include <cstddef>

#include "millstream/pipeline/profile.hpp"

// What a run's memory limit leaves room for.
namespace millstream::detail {

/// Whether the stage is the end of a cache that keeps the samples.
bool is_cache(const StageProfile& stage);

/// The bytes that caches may still take.
double cache_room(const Profile& work);

/// Whether the limit has too little room for the caches, or for the read-ahead that keeps the threads busy.
bool is_cramped(const Profile& work);

/// A limit, in whole MiB, that would be ample.
std::size_t ample_limit(const Profile& work);

}  // namespace millstream::detail
