#pragma once

#include <filesystem>

#include "millstream/datasets/table.hpp"
#include "millstream/pipeline/detail/folder_lock.hpp"
#include "millstream/pipeline/detail/pending_file.hpp"

namespace millstream::detail {

/// The files of a prepared table, none of which has a name before all are whole.
class PreparedFiles {
 public:
  explicit PreparedFiles(const std::filesystem::path& folder)
      : train(folder / "train.txt"),
        test(folder / "test.txt"),
        infer(folder / "infer.txt"),
        folder_(folder) {}

  void commit(const TableEncoder& encoder, FolderLock& lock) {
    for (PendingFile* file : {&train, &test, &infer}) file->flush();
    lock.claim();
    for (PendingFile* file : {&train, &test, &infer}) file->commit();
    replace_file(folder_ / TableEncoder::file_name, encoder.text());
    replace_file(folder_ / CtrDimensions::file_name, encoder.dimensions().text());
  }

  PendingFile train;
  PendingFile test;
  PendingFile infer;

 private:
  std::filesystem::path folder_;
};

}  // namespace millstream::detail
