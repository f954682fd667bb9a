// A recogniser as an ONNX model, with the input, output and metadata of PP-OCR's.

#include "millstream/readers/bidi.hpp"
#include "millstream/readers/detail/text.hpp"
#include "ocr.hpp"
#include "ocr_flags.hpp"
#include "onnx/translation.hpp"

namespace millstream::command {
namespace {

/// Readers cut the list of symbols with Python's `splitlines`, which also cuts at these.
bool fits_on_a_line(const std::string& symbol) {
  return !symbol.empty() && detail::symbols_of(symbol).find_first_of(
                                U"\n\v\f\r\x1C\x1D\x1E\x85\u2028\u2029") == std::u32string::npos;
}

struct OnnxClasses {
  /// The blank comes first and the space last, and neither is listed.
  explicit OnnxClasses(const LabelDictionary& dictionary) : sources{dictionary.size()} {
    const std::int32_t space = dictionary.id_of(" ");
    const bool has_space = space != dictionary.unknown_id();
    for (std::int32_t id = 0; id < dictionary.size(); ++id) {
      if (has_space && id == space) continue;
      const std::string symbol = dictionary.decode({&id, 1});
      symbols += (fits_on_a_line(symbol) ? symbol : "\uFFFD") + '\n';
      sources.push_back(id);
    }
    sources.push_back(has_space ? space : dictionary.size() + 1);
  }

  std::string symbols;
  /// The network's class for each of the export's. The one after the blank never occurs.
  OnnxGraph::Integers sources;
};

Json preprocessing_of(const Ocr& ocr) {
  const ResizeOptions& image = ocr.settings().image;
  return {{"channels", "BGR"},
          {"mean", 0.5},
          {"std", 0.5},
          {"height", image.height},
          {"keeps_aspect", ocr.keeps_aspect()},
          {"widths", ocr.keeps_aspect() ? Json(line_widths(image.height)) : Json(std::vector{image.width})},
          {"interpolation", flag_value_of(image.interpolation)},
          {"antialias", image.antialias},
          {"needs_reordering", ocr.settings().bidi && has_right_to_left(ocr.dictionary().text())}};
}

}  // namespace

std::string ocr_as_onnx(const Checkpoint& checkpoint) {
  using Integers = OnnxGraph::Integers;
  Ocr ocr = Ocr::load(checkpoint);
  if (ocr.settings().image.fit != Fit::stretch)
    throw Error({checkpoint.file()}, {}, "a model that pads its images to one shape cannot be exported");
  OnnxGraph graph("ocr");
  const std::string x = graph.input("x", {"batch", 3, ocr.settings().image.height, "width"});
  const std::string grey = graph.node(
      "Conv",
      {x, graph.floats({0.114F / 2, 0.587F / 2, 0.299F / 2}, {1, 3, 1, 1}), graph.floats({0.5F}, {1})});
  // No pixel is normalised to 0, so a column of zeros is padding.
  const std::string peaks = graph.node("ReduceMax", {graph.node("Abs", {x})}, {{"axes", Integers{1, 2}}});

  OnnxTranslation translation(ocr.network(), graph);
  translation.feed(grey, graph.node("Sign", {peaks}));
  std::string y = graph.node("Transpose", {translation.compute(ocr.output())}, {{"perm", Integers{1, 0, 2}}});
  y = graph.node("Pad", {graph.node("Softmax", {y}), graph.integers({0, 0, 0, 0, 0, 1})});
  const OnnxClasses classes(ocr.dictionary());
  y = graph.node("Gather", {y, graph.integers(classes.sources)}, {{"axis", 2}});

  std::vector<float> blank(classes.sources.size());
  blank.front() = 1;
  const std::string frames = graph.node("Reshape", {translation.columns(), graph.integers({0, -1, 1})});
  y = graph.node("Where", {graph.node("Cast", {frames}, {{"to", OnnxGraph::bool_type}}), y,
                           graph.floats(blank, {std::ssize(blank)})});
  graph.output(y, "probabilities", {"batch", "frames", std::ssize(blank)});
  graph.add_metadata("character", classes.symbols);
  graph.add_metadata("preprocessing", preprocessing_of(ocr).text());
  return graph.bytes();
}

}  // namespace millstream::command
