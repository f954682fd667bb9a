#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace millstream::detail {

/// Some of a file's words, in its order, and their vectors.
struct GloveLines {
  std::vector<std::string> words;
  std::vector<float> values;
  std::size_t dimensions = 0;
};

/// Streams a GloVe text file, and keeps its `leading` words and each one that a Lexicon of the whole file
/// could choose for one of `wanted`. So memory does not grow with the file.
GloveLines read_glove(const std::string& path, const std::vector<std::string>& wanted, std::size_t leading);

}  // namespace millstream::detail
