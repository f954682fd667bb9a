#include "millstream/model/ctc_decode.hpp"

#include <algorithm>

#include "millstream/pipeline/error.hpp"

namespace millstream {

std::vector<std::vector<std::int32_t>> ctc_decode(const Tensor& logits) {
  const Shape& shape = logits.shape();
  detail::require(shape.size() == 3 && shape[2] > 0, "ctc_decode: logits must be [batch, frames, classes]");
  const auto blank = static_cast<std::int32_t>(shape[2] - 1);

  std::vector<std::vector<std::int32_t>> readings(shape[0]);
  const float* scores = logits.values<float>().data();
  for (auto& reading : readings) {
    std::int32_t previous = blank;
    for (std::int64_t frame = 0; frame < shape[1]; ++frame, scores += shape[2]) {
      const auto best = static_cast<std::int32_t>(std::max_element(scores, scores + shape[2]) - scores);
      if (best != previous && best != blank) reading.push_back(best);
      previous = best;
    }
  }
  return readings;
}

}  // namespace millstream
