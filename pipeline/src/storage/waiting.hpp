#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <stop_token>

namespace millstream::detail {

/// The longest that a thread which waits for a server may sleep between calls of `keep_waiting`.
inline constexpr std::chrono::milliseconds wait_step(50);

/// Throws if `stop` has fired, or if the function of `attend_while_waiting` does.
void keep_waiting(const std::stop_token& stop);

/// `at_once` on up to `threads` threads. `work` is handed a token that fires when `stop` does, or another
/// call has failed.
void at_once(std::size_t count, std::size_t threads, const std::stop_token& stop,
             const std::function<void(std::size_t, const std::stop_token&)>& work);

}  // namespace millstream::detail
