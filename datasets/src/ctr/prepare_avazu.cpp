#include <fmt/format.h>

#include "millstream/datasets/avazu.hpp"
#include "millstream/pipeline.hpp"
#include "millstream/pipeline/detail/folder_lock.hpp"
#include "millstream/pipeline/detail/pending_file.hpp"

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
  detail::PendingFile train(folder / "train.txt");
  detail::PendingFile test(folder / "test.txt");
  detail::PendingFile infer(folder / "infer.txt");
  for (const std::string& line : lines.open(open)) {
    if (prepared.test_rows < options.test_rows) {
      ++prepared.test_rows;
      test.add_line(line);
      infer.add_line(std::string_view(line).substr(0, line.rfind('\t')));
    } else {
      train.add_line(line);
      if (++prepared.train_rows == options.train_rows) break;
    }
  }
  if (prepared.train_rows == 0) {
    throw Error(
        {csv}, {},
        fmt::format("the test set takes all {} rows, and leaves none to train on", prepared.test_rows),
        "choose a smaller test set");
  }

  for (detail::PendingFile* file : {&train, &test, &infer}) file->flush();
  lock.claim();
  for (detail::PendingFile* file : {&train, &test, &infer}) file->commit();
  detail::replace_file(folder / AvazuEncoder::file_name, encoder.text());
  detail::replace_file(folder / CtrDimensions::file_name, prepared.dimensions.text());
  return prepared;
}

}  // namespace millstream
