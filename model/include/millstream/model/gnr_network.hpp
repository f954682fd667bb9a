#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "millstream/model/network.hpp"

namespace millstream {

/// By default, the sizes of Raiman and Miller's Globally Normalized Reader.
struct GnrArchitecture {
  int hidden = 200;    ///< Units of each LSTM, each way.
  int layers = 3;      ///< Over the question, and over the document.
  int end_layers = 1;  ///< Over the words from a start to the end of its sentence.
  int beam = 32;
  double dropout = 0.25;       ///< Of the inputs of the question's and the document's layers.
  double score_dropout = 0.4;  ///< Of the states that sentences, starts and ends are scored from.
  /// Also tells the document's layers which words start with a capital, as vectors for lower case alone
  /// cannot. The authors, whose vectors had case, have no such feature.
  bool capitals = false;
};

/// The parameter that holds the word vectors, which are not trained.
inline constexpr const char* gnr_vectors = "GloveVectors";

/// Builds a search for a sentence, a start and an end, and its loss, on the columns of a GnrSample. `vectors`
/// is float32 [words, dimensions]. Returns the name of the kept paths.
std::string build_gnr_network(Network& network, const Tensor& vectors,
                              const GnrArchitecture& architecture = {});

/// An answer that the search has found.
struct GnrPath {
  /// The first and last word, counted from the document's start with each sentence's closing mark.
  std::int32_t first = 0;
  std::int32_t last = 0;
  float score = 0;
  float probability = 0;  ///< Among the kept paths.
};

/// For each sample of the batch that the network has just run on, the kept paths from the best down.
std::vector<std::vector<GnrPath>> gnr_paths(const Network& network);

}  // namespace millstream
