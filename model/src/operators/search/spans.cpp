#include <algorithm>
#include <array>

#include "graph/operation.hpp"
#include "search_operators.hpp"

// Which sentences, starts and ends a search for an answer has to choose from. There is no arithmetic here.
namespace millstream::ops {
namespace {

using detail::Call;
using detail::Index;
using Places = std::vector<std::int32_t>;

std::int32_t first_at_least(const Places& sorted, std::int32_t value) {
  return static_cast<std::int32_t>(std::ranges::lower_bound(sorted, value) - sorted.begin());
}

class SequencePlaces final : public detail::Operation {
  void infer(const Call& call) const override {
    call.expect(!call.in(0).shape().empty() && call.in(1).size() > 0, "it needs rows and offsets");
    call.out(0).resize({call.in(0).shape()[0]}, DType::int32);
    for (const std::size_t ends : {1, 2}) call.out(ends).resize({call.in(1).size() - 1}, DType::int32);
  }

  void forward(const Call& call) const override {
    const std::vector<std::int32_t> offsets = call.download_offsets(1, call.out(0).size());
    std::vector<std::int32_t> owners(offsets.back());
    std::vector<std::int32_t> firsts(offsets.size() - 1, -1);
    std::vector<std::int32_t> lasts = firsts;
    for (std::int32_t i = 0; i < std::ssize(firsts); ++i) {
      if (offsets[i] == offsets[i + 1]) continue;
      std::fill(owners.begin() + offsets[i], owners.begin() + offsets[i + 1], i);
      firsts[i] = offsets[i];
      lasts[i] = offsets[i + 1] - 1;
    }
    detail::assign(call.out(0), std::move(owners));
    detail::assign(call.out(1), std::move(firsts));
    detail::assign(call.out(2), std::move(lasts));
  }
};

class SentencePlaces final : public detail::Operation {
  void infer(const Call& call) const override {
    call.out(0).resize(call.in(1).shape(), DType::int32);
    call.out(1).resize({call.in(0).size()}, DType::int32);
  }

  void forward(const Call& call) const override {
    Places samples = call.download_offsets(1, call.in(0).size());
    const Places sentences = call.download_offsets(2, call.in(0).size());
    call.expect(std::ranges::adjacent_find(sentences) == sentences.end(),
                "each sentence needs its closing mark");
    for (std::int32_t& offset : samples) offset = first_at_least(sentences, offset);
    Places parents(sentences.back(), -1);
    for (std::int32_t i = 0; i + 1 < std::ssize(sentences); ++i)
      std::fill(parents.begin() + sentences[i], parents.begin() + sentences[i + 1] - 1, i);
    detail::assign(call.out(0), std::move(samples));
    detail::assign(call.out(1), std::move(parents));
  }
};

class ListSpans final : public detail::Operation {
  enum : std::uint8_t { starts, ends, by_start, by_sample };

  /// As if each start had one end.
  void infer(const Call& call) const override {
    const Variable& kept = call.in(0);
    call.expect(kept.shape().size() == 2, "the kept starts must be [samples, width]");
    for (const auto list : {starts, ends}) call.out(list).resize({kept.size()}, DType::int32);
    call.out(by_start).resize({kept.size() + 1}, DType::int32);
    call.out(by_sample).resize({kept.shape()[0] + 1}, DType::int32);
  }

  void forward(const Call& call) const override {
    Places kept = call.download(0);
    const Places sentences = call.download(1);
    const Index width = call.in(0).shape()[1];
    std::array<Places, 4> lists{Places(), Places(), Places{0}, Places{0}};
    for (auto slot = kept.begin(); slot != kept.end(); slot += width) {
      std::sort(slot, slot + width);
      for (const std::int32_t start : std::span(slot, width)) {
        const std::int32_t mark = start < 0 ? start : sentences.at(first_at_least(sentences, start + 1)) - 1;
        for (std::int32_t end = start; end < mark; ++end) {
          lists[starts].push_back(start);
          lists[ends].push_back(end);
        }
        lists[by_start].push_back(static_cast<std::int32_t>(lists[ends].size()));
      }
      lists[by_sample].push_back(lists[by_start].back());
    }
    for (std::size_t i = 0; i < lists.size(); ++i) detail::assign(call.out(i), std::move(lists[i]));
  }
};

class GoldPaths final : public detail::Operation {
  enum : std::uint8_t { sentence_labels, start_labels, end_labels, by_sample, inner_offsets, span_starts };

  void infer(const Call& call) const override {
    const Index samples = call.in(by_sample).size() - 1;
    for (const auto labels : {sentence_labels, start_labels, end_labels})
      call.expect(call.in(labels).size() == samples, "each sample needs its three labels");
    call.out().resize({3, samples}, DType::int32);
  }

  void forward(const Call& call) const override {
    const Places sentence = call.download(sentence_labels);
    const Places start = call.download(start_labels);
    const Places end = call.download(end_labels);
    const Places samples = call.download(by_sample);
    const Places words = call.download(inner_offsets);
    const Places spans = call.download(span_starts);
    const std::size_t count = sentence.size();
    Places gold(3 * count);
    for (std::size_t i = 0; i < count; ++i) {
      call.expect(sentence[i] >= 0 && sentence[i] < samples[i + 1] - samples[i],
                  "an answer's sentence is out of range");
      const std::int32_t own = gold[i] = samples[i] + sentence[i];
      call.expect(start[i] >= 0 && end[i] >= 0 && Index{start[i]} + end[i] < words[own + 1] - words[own] - 1,
                  "an answer is outside its sentence");
      const std::int32_t word = gold[count + i] = words[own] + start[i];
      gold[2 * count + i] =
          std::ranges::binary_search(spans, word) ? first_at_least(spans, word) + end[i] : -1;
    }
    call.out().assign(Tensor::from(std::move(gold), call.out().shape()));
  }
};

}  // namespace

Operator sequence_places(Name x, Name offsets, Name owners, Name firsts, Name lasts) {
  return {"sequence_places",
          {{"X", x}, {"Offsets", offsets}},
          {{"Owners", owners}, {"Firsts", firsts}, {"Lasts", lasts}},
          std::make_shared<SequencePlaces>()};
}

Operator sentence_places(Name words, Name offsets, Name inner_offsets, Name by_sample, Name parents) {
  return {"sentence_places",
          {{"Words", words}, {"Offsets", offsets}, {"InnerOffsets", inner_offsets}},
          {{"BySample", by_sample}, {"Parents", parents}},
          std::make_shared<SentencePlaces>()};
}

Operator list_spans(Name kept_starts, Name inner_offsets, const SpanNames& spans) {
  return {"list_spans",
          {{"Kept", kept_starts}, {"InnerOffsets", inner_offsets}},
          {{"Starts", spans.starts},
           {"Ends", spans.ends},
           {"ByStart", spans.by_start},
           {"BySample", spans.by_sample}},
          std::make_shared<ListSpans>()};
}

Operator gold_paths(Name sentence, Name start, Name end, Name sentences_by_sample, Name inner_offsets,
                    const SpanNames& spans, Name gold) {
  return {"gold_paths",
          {{"Sentence", sentence},
           {"Start", start},
           {"End", end},
           {"BySample", sentences_by_sample},
           {"InnerOffsets", inner_offsets},
           {"SpanStarts", spans.starts}},
          {{"Gold", gold}},
          std::make_shared<GoldPaths>()};
}

}  // namespace millstream::ops
