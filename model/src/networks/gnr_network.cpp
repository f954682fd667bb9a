#include "millstream/model/gnr_network.hpp"

#include <fmt/format.h>

#include <cmath>
#include <functional>

#include "millstream/model/layers.hpp"
#include "operators/search/search_operators.hpp"

namespace millstream {
namespace {

using ops::Name;

constexpr const char* kept_answers = "answer.kept";
constexpr const char* answer_scores = "answer.scores";

/// The variables of `sequence_places`, with the offsets that they come from.
struct Sequences {
  std::string offsets;
  std::string owners;
  std::string firsts;
  std::string lasts;
};

/// The states of a bidirectional layer.
struct BothWays {
  std::string onwards;
  std::string backwards;
};

class GnrBuilder {
 public:
  GnrBuilder(Network& network, const GnrArchitecture& sizes) : network_(network), sizes_(sizes) {}

  void build(const Tensor& vectors) {
    const auto words = static_cast<std::int32_t>(vectors.shape()[0]);
    network_.parameter({.name = gnr_vectors, .shape = vectors.shape(), .trainable = false});
    network_.scope()[gnr_vectors].assign(vectors);
    const auto embed = [&](const char* name, Layout layout) {
      return gather(gnr_vectors,
                    network_.input({.name = name, .dtype = DType::int32, .layout = layout, .ids = words}));
    };
    const std::string question = embed("question", Layout::ragged);
    const std::string document = embed("documents", Layout::nested);
    questions_ = sequences("question", question, offsets_name("question"));
    documents_ = sequences("document", document, offsets_name("documents"));
    sentences_ = sequences("sentence", document, inner_offsets_name("documents"));

    const std::string asked = read_question(question);
    search(read_document(document, align(document, question), asked));
  }

 private:
  /// One row per question: the states at its ends, and a summary of them all.
  std::string read_question(Name words) {
    const BothWays states = stack("question", layer("question.0", drop(words), questions_.offsets),
                                  questions_.offsets, sizes_.layers);
    const std::string mapped = times(joined(states), "question.summary.w", 2 * sizes_.hidden);
    const std::string query = network_.parameter({.name = "question.summary.query",
                                                  .shape = {1, width(mapped)},
                                                  .deviation = 1 / std::sqrt(width(mapped))});
    const std::string summary =
        network_.add(ops::attention(query, mapped, mapped, questions_.offsets, "question.summary"));
    return layers::concat(network_, {at_ends(states, questions_), summary});
  }

  /// For each word of the document, a blend of the question's words that are like it.
  std::string align(Name document, Name question) {
    const std::string first = matrix("align.0.w", width(document), sizes_.hidden);
    const std::string first_bias = bias("align.0.b", sizes_.hidden);
    const std::string second = matrix("align.1.w", sizes_.hidden, sizes_.hidden);
    const std::string second_bias = bias("align.1.b", sizes_.hidden);
    const auto dense = [&](Name x, Name weight, Name shift) {
      return network_.add(ops::rowwise_add(product(x, weight), shift, network_.next_layer("bias")));
    };
    const auto map = [&](Name x) {
      return dense(layers::relu(network_, dense(x, first, first_bias)), second, second_bias);
    };
    const std::string queries = map(document);
    return network_.add(
        ops::attention(queries, map(question), question, questions_.offsets, "aligned", documents_.offsets));
  }

  BothWays read_document(Name words, Name aligned, Name asked) {
    std::vector<std::string> columns{"same_as_question", "repeated_words", "repeated_intensity"};
    if (sizes_.capitals) columns.emplace_back("capitalized");
    for (Name name : columns) network_.input({.name = name, .layout = Layout::nested, .shape = {1}});
    const std::string features = layers::concat(network_, columns);
    const std::string meanings = drop(layers::concat(network_, {words, aligned}));
    const std::string question = drop(asked);

    // The question is the same at every word, so it is projected once and then repeated.
    const BothWays first = both_ways("document.0", [&](Name name, bool reverse) {
      const std::vector<std::string> terms{project(meanings, name + ".input"),
                                           project(features, name + ".features"),
                                           gather(project(question, name + ".question"), documents_.owners)};
      return lstm(name, network_.add(ops::add(terms, name + ".projected")), documents_.offsets, reverse);
    });
    return stack("document", first, documents_.offsets, sizes_.layers);
  }

  /// The states along the spans. The first layer's work is shared where that changes nothing: each word is
  /// projected once, and all the spans of a sentence are read backwards from its one end.
  std::string read_spans(Name states, const ops::SpanNames& spans) {
    const BothWays first = both_ways("end.0", [&](Name name, bool reverse) {
      const std::string projected = project(states, name + ".input");
      return reverse ? gather(lstm(name, projected, sentences_.offsets, true), spans.ends)
                     : lstm(name, gather(projected, spans.ends), spans.by_start, false);
    });
    return joined(stack("end", first, spans.by_start, sizes_.end_layers));
  }

  void search(const BothWays& document) {
    const std::string by_sample = "sentence.by_sample";
    const std::string parents = "start.parents";
    network_.add(
        ops::sentence_places("documents", documents_.offsets, sentences_.offsets, by_sample, parents));
    const std::string sentences = score(at_ends(document, sentences_), "sentence");
    const std::string kept_sentences =
        network_.add(ops::prune(sentences, by_sample, "sentence.kept", sizes_.beam));

    const std::string states = joined(document);
    const std::string starts =
        network_.add(ops::add({score(states, "start"), gather(sentences, parents)}, "start.scores"));
    const std::string kept_starts = network_.add(
        ops::prune(starts, documents_.offsets, "start.kept", sizes_.beam, parents, kept_sentences));

    const ops::SpanNames spans("answer");
    network_.add(ops::list_spans(kept_starts, sentences_.offsets, spans));
    network_.add(
        ops::add({score(read_spans(states, spans), "end"), gather(starts, spans.starts)}, answer_scores));
    network_.add(ops::prune(answer_scores, spans.by_sample, kept_answers, sizes_.beam));

    for (const char* label : {"sen_idx", "start_idx", "end_idx"})
      network_.input({.name = label, .dtype = DType::int32});
    network_.add(
        ops::gold_paths("sen_idx", "start_idx", "end_idx", by_sample, sentences_.offsets, spans, "gold"));
    network_.set_loss({network_.add(ops::beam_loss(
        {sentences, starts, answer_scores}, {kept_sentences, kept_starts, kept_answers}, "gold", "cost"))});
  }

  std::string score(Name states, Name step) {
    return times(layers::dropout(network_, states, sizes_.score_dropout), step + ".score.w", 1);
  }

  /// The forward state at each sequence's last word, and the backward one at its first.
  std::string at_ends(const BothWays& states, const Sequences& of) {
    return layers::concat(network_, {gather(states.onwards, of.lasts), gather(states.backwards, of.firsts)});
  }

  /// The layers above the first.
  BothWays stack(Name name, BothWays states, Name offsets, int depth) {
    for (int i = 1; i < depth; ++i)
      states = layer(fmt::format("{}.{}", name, i), drop(joined(states)), offsets);
    return states;
  }

  BothWays layer(Name name, Name x, Name offsets) {
    return both_ways(name, [&](Name way, bool reverse) {
      return lstm(way, project(x, way + ".input"), offsets, reverse);
    });
  }

  static BothWays both_ways(Name name, const std::function<std::string(Name, bool reverse)>& run) {
    return {run(name + ".fwd", false), run(name + ".bwd", true)};
  }

  std::string lstm(Name name, Name projected, Name offsets, bool reverse) {
    const std::string weight = matrix(name + ".recurrent", sizes_.hidden, width(projected));
    return network_.add(
        ops::lstm(projected, offsets, weight, bias(name + ".b", width(projected)), name, reverse));
  }

  Sequences sequences(Name name, Name x, Name offsets) {
    Sequences made{offsets, name + ".owners", name + ".firsts", name + ".lasts"};
    network_.add(ops::sequence_places(x, offsets, made.owners, made.firsts, made.lasts));
    return made;
  }

  std::int64_t width(Name x) const { return network_.scope()[x].shape().back(); }
  std::string matrix(Name name, std::int64_t rows, std::int64_t columns) {
    return network_.parameter({.name = name, .shape = {rows, columns}, .deviation = 1 / std::sqrt(rows)});
  }
  std::string bias(Name name, std::int64_t size) {
    return network_.parameter({.name = name, .shape = {1, size}});
  }
  std::string product(Name x, Name weight) {
    return network_.add(ops::mul(x, weight, network_.next_layer("mul")));
  }
  std::string times(Name x, Name weight, int size) { return product(x, matrix(weight, width(x), size)); }
  std::string project(Name x, Name weight) { return times(x, weight, 4 * sizes_.hidden); }
  std::string gather(Name x, Name rows) { return layers::gather_rows(network_, x, rows); }
  std::string drop(Name x) { return layers::dropout(network_, x, sizes_.dropout); }
  std::string joined(const BothWays& states) {
    return layers::concat(network_, {states.onwards, states.backwards});
  }

  Network& network_;
  const GnrArchitecture& sizes_;
  Sequences questions_;
  Sequences documents_;
  Sequences sentences_;
};

}  // namespace

std::string build_gnr_network(Network& network, const Tensor& vectors, const GnrArchitecture& architecture) {
  detail::require(vectors.dtype() == DType::float32 && vectors.shape().size() == 2 && vectors.size() > 0,
                  "gnr: the word vectors must be float32 [words, dimensions]");
  detail::require(architecture.hidden > 0 && architecture.layers > 0 && architecture.end_layers > 0,
                  "gnr: the hidden size and the numbers of layers must be at least 1");
  GnrBuilder(network, architecture).build(vectors);
  return kept_answers;
}

std::vector<std::vector<GnrPath>> gnr_paths(const Network& network) {
  const Scope& scope = network.scope();
  const ops::SpanNames spans("answer");
  const Tensor kept = scope[kept_answers].read();
  const Tensor scores = scope[answer_scores].read();
  const Tensor starts = scope[spans.starts].read();
  const Tensor ends = scope[spans.ends].read();
  const Tensor documents = scope[offsets_name("documents")].read();

  const auto width = static_cast<std::size_t>(kept.shape()[1]);
  std::vector<std::vector<GnrPath>> all(kept.shape()[0]);
  for (std::size_t sample = 0; sample < all.size(); ++sample) {
    std::vector<GnrPath>& paths = all[sample];
    const std::int32_t origin = documents.values<std::int32_t>()[sample];
    float sum = 0;
    for (const std::int32_t path : kept.values<std::int32_t>().subspan(sample * width, width)) {
      if (path < 0) break;
      paths.push_back({starts.values<std::int32_t>()[path] - origin,
                       ends.values<std::int32_t>()[path] - origin, scores.values<float>()[path]});
      sum += paths.back().probability = std::exp(paths.back().score - paths.front().score);
    }
    for (GnrPath& path : paths) path.probability /= sum;
  }
  return all;
}

}  // namespace millstream
