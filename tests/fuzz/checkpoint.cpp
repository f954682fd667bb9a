// A checkpoint is refused, or keeps every member when it is saved and loaded again.

#include "millstream/trainer/checkpoint.hpp"

#include "tar_harness.hpp"

extern "C" int fuzz_checkpoint(const std::uint8_t* data, std::size_t size) {
  const std::string path = file_of(with_sound_headers(std::string(as_text(data, size))));
  if (has_a_large_member(path)) return 0;
  const auto checkpoint = unless_refused([&] { return ms::Checkpoint::load(path); });
  if (!checkpoint) return 0;
  const auto digest = unless_refused([&] { return weights_digest(*checkpoint); });

  const auto saved = unless_refused([&] { return checkpoint->bytes(); });
  if (!saved) return 0;
  const ms::Checkpoint again = ms::Checkpoint::load(file_of(*saved));
  expect(again.names() == checkpoint->names(), "the members keep their names");
  for (const std::string& name : again.names())
    expect(again[name] == (*checkpoint)[name], "the members keep their contents");
  expect(unless_refused([&] { return weights_digest(again); }) == digest, "the weights stay");
  return 0;
}
