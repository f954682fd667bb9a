#pragma once

#include <cmath>
#include <map>
#include <numeric>
#include <string>

#include "model/gnr_batch.hpp"

/// The question-answering network written plainly: in doubles, one sample and one word at a time, with every
/// span read afresh and none pruned.
class PlainGnr {
 public:
  using Path = std::array<std::int32_t, 3>;

  PlainGnr(const millstream::Network& network, const millstream::GnrArchitecture& sizes)
      : network_(&network), sizes_(sizes) {}

  /// The scores of all sentences, starts and answers. The steps that a path has yet to take are -1.
  std::map<Path, double> scores(const TinyQuestion& sample) const {
    const Rows states = document_states(sample);
    std::map<Path, double> scores;
    auto first = states.begin();
    for (std::int32_t s = 0; s < std::ssize(sample.sentences); ++s) {
      const auto words = static_cast<std::int32_t>(sample.sentences[s].size()) - 1;
      const double sentence = scores[{s, -1, -1}] = times(ends(*first, first[words]), "sentence.score.w")[0];
      for (std::int32_t a = 0; a < words; ++a) {
        const double start = scores[{s, a, -1}] = sentence + times(first[a], "start.score.w")[0];
        Rows span = both_ways("end.0", {first + a, first + words + 1});
        span.pop_back();
        span = above("end", span, sizes_.end_layers);
        for (std::int32_t k = 0; k < std::ssize(span); ++k)
          scores[{s, a, k}] = start + times(span[k], "end.score.w")[0];
      }
      first += words + 1;
    }
    return scores;
  }

 private:
  using Row = std::vector<double>;
  using Rows = std::vector<Row>;

  Row values(const std::string& name) const {
    const millstream::Variable& variable = network_->scope()[name];
    return {variable.data(), variable.data() + variable.size()};
  }

  static Row join(Row a, const Row& b) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
  }

  static Row plus(Row a, const Row& b, double factor = 1) {
    for (std::size_t i = 0; i < a.size(); ++i) a[i] += factor * b.at(i);
    return a;
  }

  static Row times(const Row& x, const Row& matrix) {
    Row y(matrix.size() / x.size());
    for (std::size_t i = 0; i < matrix.size(); ++i) y[i % y.size()] += x.at(i / y.size()) * matrix[i];
    return y;
  }
  Row times(const Row& x, const std::string& matrix) const { return times(x, values(matrix)); }

  Row ends(const Row& first, const Row& last) const {
    return join({last.begin(), last.begin() + sizes_.hidden}, {first.begin() + sizes_.hidden, first.end()});
  }

  static Row attend(const Row& query, const Rows& keys, const Rows& rows) {
    Row sum(rows[0].size());
    double total = 0;
    for (std::size_t j = 0; j < keys.size(); ++j) {
      const double weight = std::exp(std::inner_product(query.begin(), query.end(), keys[j].begin(), 0.0));
      sum = plus(sum, rows[j], weight);
      total += weight;
    }
    return plus(Row(sum.size()), sum, 1 / total);
  }

  Rows lstm(const std::string& name, const Rows& x, bool reverse) const {
    Row input = values(name + ".input");
    if (name.starts_with("document.0"))
      input = join(join(input, values(name + ".features")), values(name + ".question"));
    const auto sigmoid = [](double z) { return 1 / (1 + std::exp(-z)); };
    const std::size_t units = sizes_.hidden;
    Row h(units);
    Row c(units);
    Rows states(x.size());
    for (std::size_t step = 0; step < x.size(); ++step) {
      const std::size_t t = reverse ? x.size() - 1 - step : step;
      const Row z = plus(plus(times(x[t], input), times(h, name + ".recurrent")), values(name + ".b"));
      for (std::size_t u = 0; u < units; ++u) {
        c[u] = sigmoid(z[2 * units + u]) * c[u] + sigmoid(z[units + u]) * std::tanh(z[u]);
        h[u] = sigmoid(z[3 * units + u]) * std::tanh(c[u]);
      }
      states[t] = h;
    }
    return states;
  }

  Rows both_ways(const std::string& name, const Rows& x) const {
    Rows states = lstm(name + ".fwd", x, false);
    std::ranges::transform(states, lstm(name + ".bwd", x, true), states.begin(), join);
    return states;
  }

  Rows above(const std::string& name, Rows states, int depth) const {
    for (int i = 1; i < depth; ++i) states = both_ways(name + '.' + std::to_string(i), states);
    return states;
  }

  Row embedding(std::int32_t word) const {
    const Row table = values(millstream::gnr_vectors);
    const std::ptrdiff_t width = std::ssize(table) / TinyQuestion::vocabulary;
    return {table.begin() + word * width, table.begin() + (word + 1) * width};
  }

  Row meaning(const Row& word) const {
    Row hidden = plus(times(word, "align.0.w"), values("align.0.b"));
    for (double& value : hidden) value = std::max(value, 0.0);
    return plus(times(hidden, "align.1.w"), values("align.1.b"));
  }

  Rows document_states(const TinyQuestion& sample) const {
    Rows question(sample.question.size());
    std::ranges::transform(sample.question, question.begin(),
                           [this](std::int32_t word) { return embedding(word); });
    Rows keys = question;
    for (Row& key : keys) key = meaning(key);
    const Rows states = above("question", both_ways("question.0", question), sizes_.layers);
    Rows mapped = states;
    for (Row& state : mapped) state = times(state, "question.summary.w");
    const Row asked =
        join(ends(states.front(), states.back()), attend(values("question.summary.query"), mapped, mapped));

    Rows inputs;
    for (const auto& sentence : sample.sentences) {
      for (const std::int32_t word : sentence) {
        const Row features{TinyQuestion::feature(word, 0), TinyQuestion::feature(word, 1),
                           TinyQuestion::feature(word, 2)};
        inputs.push_back(join(join(embedding(word), attend(meaning(embedding(word)), keys, question)),
                              join(features, asked)));
      }
    }
    return above("document", both_ways("document.0", inputs), sizes_.layers);
  }

  const millstream::Network* network_;
  millstream::GnrArchitecture sizes_;
};
