// A tar shard is refused, or each sample is the same when it is fetched alone, as an index has it done.

#include "millstream/pipeline/detail/files.hpp"
#include "millstream/readers/file.hpp"
#include "shards/sample_file.hpp"
#include "tar_harness.hpp"

namespace {

std::string spelt_out(const ms::Record& sample) {
  std::string text = sample.get<std::string>("key");
  for (const auto& field : sample) {
    if (const auto* member = field.value.get_if<ms::FileBytes>()) text += member->path + member->contents;
  }
  return text;
}

bool read_samples(const std::string& path, std::string_view contents) {
  const auto shard = ms::detail::open_tar(ms::detail::open_file(path), path);
  for (auto start = shard->offset(); const auto sample = shard->next(); start = shard->offset()) {
    if (sample->error || !start || contents.starts_with("\x1f\x8b")) continue;
    expect(*start < contents.size(), "a sample starts inside its shard");
    const auto alone =
        unless_refused([&] { return ms::detail::open_part_of_tar(path, contents.substr(*start))->next(); });
    if (!alone) continue;
    const auto& again = *alone;
    expect(again && !again->error, "a sample lies at its offset");
    expect(again && spelt_out(again->record) == spelt_out(sample->record), "it is the same sample");
  }
  return true;
}

}  // namespace

extern "C" int fuzz_tar(const std::uint8_t* data, std::size_t size) {
  const std::string contents = with_sound_headers(std::string(as_text(data, size)));
  const std::string path = file_of(contents);
  if (!has_a_large_member(path)) unless_refused([&] { return read_samples(path, contents); });
  return 0;
}
