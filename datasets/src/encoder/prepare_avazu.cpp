#include <fmt/format.h>

#include "encoder/prepared_files.hpp"
#include "millstream/datasets/avazu.hpp"
#include "millstream/pipeline/map.hpp"

namespace millstream {

PreparedAvazu prepare_avazu(const std::string& csv, const std::filesystem::path& folder,
                            const AvazuOptions& options, const OpenOptions& open) {
  detail::require(options.test_rows >= 0 && options.train_rows.value_or(1) > 0 && options.encoder.rows > 0,
                  "prepare_avazu: it needs rows to train on, and to learn categories from");
  detail::FolderLock lock(folder);
  lock.claim();
  OpenOptions quiet = open;
  quiet.on_skip = [](const Error&) {};  // The second reading meets the same rows.
  const AvazuEncoder encoder = AvazuEncoder::build(csv, options.encoder, quiet);
  const auto lines =
      encoder.samples(csv) | map("to_line", [](const CtrSample& sample) { return detail::to_line(sample); });

  PreparedAvazu prepared{encoder.dimensions()};
  detail::PreparedFiles files(folder);
  for (const std::string& line : lines.open(open)) {
    if (prepared.test_rows < options.test_rows) {
      ++prepared.test_rows;
      files.test.add_line(line);
      files.infer.add_line(std::string_view(line).substr(0, line.rfind('\t')));
    } else {
      files.train.add_line(line);
      if (++prepared.train_rows == options.train_rows) break;
    }
  }
  if (prepared.train_rows + prepared.test_rows == 0) throw Error({csv}, {}, "the table has no rows");
  if (prepared.train_rows == 0) {
    throw Error(
        {csv}, {},
        fmt::format("the test set takes all {} rows, and leaves none to train on", prepared.test_rows),
        "choose a smaller test set");
  }

  files.commit(encoder, lock);
  return prepared;
}

}  // namespace millstream
