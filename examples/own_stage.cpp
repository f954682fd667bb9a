// A stage of your own: it sorts each stretch of a stream by length, so that batches need little padding.

#include <algorithm>
#include <iostream>
#include <millstream/pipeline.hpp>
#include <string>

namespace ms = millstream;

/// A stage is any callable from one reader to another. This one holds samples back, so it is a sequence.
auto sort_by_length(std::size_t stretch) {
  return [stretch]<class T>(const ms::Reader<T>& reader) {
    auto body = [stretch](ms::Input<T> input) -> ms::Sequence<T> {
      ms::Buffer<T> held(input, stretch);  // What it holds counts against the memory limit.
      const auto take_shortest = [&held] {
        // A failed slot has no value, but must be passed on like any other.
        const auto length = [](const ms::Slot<T>& slot) { return slot.value ? slot.value->size() : 0; };
        return held.take(std::ranges::min_element(held, {}, length) - held.begin());
      };
      while (auto slot = co_await input) {
        held.push(std::move(*slot));
        if (held.size() < stretch) continue;
        while (!held.empty()) co_yield take_shortest();
      }
      while (!held.empty()) co_yield take_shortest();
    };
    // With the setting in its version, a position from another setting is refused.
    return ms::sequence({.name = "sort_by_length", .version = std::to_string(stretch)}, body, reader);
  };
}

int main() try {
  const auto words = ms::items<std::string>({"mill", "to", "the", "of", "a", "stream", "by", "wheel", "a"});
  for (const auto& group : (words | sort_by_length(5) | ms::group(5)).open()) {
    for (const std::string& word : group) std::cout << word << ' ';
    std::cout << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
