#pragma once

#include <string>

namespace millstream::detail {

/// How a program makes one change. Both parts are format strings, which may name {n} and {stage}.
struct Phrase {
  std::string code;         ///< Empty if the program cannot make the change, which is then never advised.
  std::string instruction;  ///< In lower case, with {code} in it.
};

/// The changes that a profile can advise, in the words of the program that reads.
struct Phrasebook {
  Phrase threads;
  Phrase memory;  ///< {n} is in MiB.
  Phrase cache;
  Phrase cache_of_files;  ///< For the bytes that a decode reads, if its own results are random.
  Phrase shuffle;
  Phrase blocking;
  Phrase parallel_filter;
  /// If the stage "workers" only waits for other processes, their number. They then stand for the threads.
  int workers = 0;
};

}  // namespace millstream::detail
