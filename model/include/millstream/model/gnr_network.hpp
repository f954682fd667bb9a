#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "millstream/model/network.hpp"

namespace millstream {

/// The sizes of the question answerer's network. The defaults are those of Raiman and Miller's Globally
/// Normalized Reader.
struct GnrArchitecture {
  int hidden = 200;    ///< The units of each LSTM, in each direction.
  int layers = 3;      ///< Bidirectional LSTM layers over the question, and as many over the document.
  int end_layers = 1;  ///< Bidirectional LSTM layers from an answer's start to the end of its sentence.
  int beam = 32;       ///< The paths that each step of the search keeps.
  /// The dropout rate for the LSTM layers' inputs. The words' features and the first end layer's input are
  /// never dropped.
  double dropout = 0.25;
  /// The dropout rate for the states from which sentences, starts and ends are scored.
  double score_dropout = 0.4;
  /// Adds a feature that marks the document's words that start with a capital. It is for word vectors that
  /// are all in lower case, such as GloVe 6B. The authors' vectors had case, and they have no such feature.
  bool capitals = false;
};

/// The name of the parameter that holds the word vectors, which are not trained.
inline constexpr const char* gnr_vectors = "GloveVectors";

/// Builds the Globally Normalized Reader and its loss, on the columns of a `GnrSample`. `vectors` is float32
/// [words, dimensions]. Returns the name of the variable with the kept paths, which `gnr_paths` reads.
///
/// The network has these parts, where e is a word's vector and all LSTMs are bidirectional:
///
/// - The question's states q come from LSTMs over e. The question vector joins the last forward state, the
///   first backward state, and the sum of a linear map u of q, weighted by the softmax of u's products with a
///   learnt vector.
/// - A document word's aligned embedding is the sum of the question's e, weighted by the softmax of the
///   products of m(e) for the two words. The map m is a dense layer, a ReLU and a dense layer.
/// - The document's states d come from LSTMs over each word's e, aligned embedding and features, and the
///   question vector.
/// - A sentence's score is linear in the forward state at its last word and the backward state at its first.
///   A start's score is linear in d. An end's score is linear in the states of further LSTMs over d, from the
///   start to the end of its sentence.
///
/// A path is a sentence, a start and an end, and its score is the sum of their scores. Each of the three
/// steps keeps the `beam` best extensions of all the kept paths, and prefers the earlier in the text on ties.
/// The loss is taken at the first step that drops the right path, or else at the last step. It is the
/// negative log of that path's share in a softmax over it and the kept paths.
std::string build_gnr_network(Network& network, const Tensor& vectors,
                              const GnrArchitecture& architecture = {});

/// An answer that the question answerer's search has found, as a span of the document's words.
struct GnrPath {
  /// The index of the answer's first word in the document. The mark that closes each sentence counts as a
  /// word.
  std::int32_t first = 0;
  std::int32_t last = 0;  ///< The index of the answer's last word, which is included.
  float score = 0;        ///< The sum of the scores of the sentence, the start and the end.
  float probability = 0;  ///< The softmax of the score among the kept paths.
};

/// Returns the kept paths, best first, for each sample of the batch that `network` has just run on. The
/// network must come from `build_gnr_network`.
std::vector<std::vector<GnrPath>> gnr_paths(const Network& network);

}  // namespace millstream
