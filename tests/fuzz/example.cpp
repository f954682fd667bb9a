// A message is refused as a tf.train.Example, or gives the same features when it follows itself.

#include "shards/example.hpp"

#include "harness.hpp"

extern "C" int fuzz_example(const std::uint8_t* data, std::size_t size) {
  const std::string message(as_text(data, size));
  const ms::TfRecordOptions options{.lists = {"list"}};
  const auto record = unless_refused([&] { return ms::detail::parse_example(as_text(data, size), options); });
  if (!record) return 0;
  expect(record->size() <= size / 2, "each feature takes two bytes of the message");
  // Protobuf merges joined messages, and the later of two features with one name counts.
  const ms::Record again = ms::detail::parse_example(message + message, options);
  expect(ms::detail::key_of(again, 0) == ms::detail::key_of(*record, 0), "the features are the same");
  return 0;
}
