#include "millstream/readers/detail/planned.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace millstream::detail {

const Node* offering_decode(const Chain& chain, const std::string& stage) {
  const Node& last = last_effective(chain);
  if (last.offer.type() != typeid(DecodeOffer)) return nullptr;
  for (const Node* between = chain.get(); between != &last; between = between->inputs.front().get()) {
    if (!between->kept) continue;
    throw std::invalid_argument(
        fmt::format("{0}: a cache between decode_image and {0} would change the pixels; use "
                    "decode_image({{.exact = true}}), or move the cache",
                    stage));
  }
  return &last;
}

}  // namespace millstream::detail
