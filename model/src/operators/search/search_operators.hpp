#pragma once

#include <string>
#include <vector>

#include "millstream/model/operators.hpp"

// The operators that only the Globally Normalized Reader needs.
namespace millstream::ops {

/// Three int32 lists for `gather_rows`: the sequence that each row of `x` is in, and each sequence's first
/// and last row.
Operator sequence_places(Name x, Name offsets, Name owners, Name firsts, Name lasts);

// A beam search. Each step has a score for each of its paths, which includes the score of the path's parent
// in the step before. Paths are known by their places among those scores, and all but scores and loss is
// int32.

/// Fills `kept`, [samples, width], with each sample's best paths, and then with -1. Of equal paths the
/// earlier is the better. Given `parents`, a path competes only if its parent is in `kept_parents`.
Operator prune(Name scores, Name offsets, Name kept, int width, Name parents = {}, Name kept_parents = {});

/// For a nested column whose lists are sentences, each closed by a mark that no answer may hold. `by_sample`
/// is offsets into the sentences, and `parents` is each word's sentence, or -1 for such a mark.
Operator sentence_places(Name words, Name offsets, Name inner_offsets, Name by_sample, Name parents);

/// The paths from each kept start to every word from there to the end of its sentence, in rising order.
struct SpanNames {
  explicit SpanNames(Name spans)
      : starts(spans + ".starts"),
        ends(spans + ".ends"),
        by_start(spans + ".by_start"),
        by_sample(spans + ".by_sample") {}

  std::string starts;    ///< Each path's first word,
  std::string ends;      ///< and its last.
  std::string by_start;  ///< Offsets into the paths.
  std::string by_sample;
};
/// The number of paths depends on the starts, so it is known only once this has run.
Operator list_spans(Name kept_starts, Name inner_offsets, const SpanNames& spans);

/// `gold`, [3, samples], is each answer's path among the sentences, the words and the spans, or -1 if no span
/// is the answer. The labels count from a sample's first sentence, that sentence's first word, and the start.
Operator gold_paths(Name sentence, Name start, Name end, Name sentences_by_sample, Name inner_offsets,
                    const SpanNames& spans, Name gold);

/// -ln of the gold path's share in a softmax over it and the kept paths, at the first step that does not keep
/// it, or else at the last. `scores` and `kept` have a name for each step, and `gold` a row.
Operator beam_loss(const std::vector<std::string>& scores, const std::vector<std::string>& kept, Name gold,
                   Name loss);

}  // namespace millstream::ops
