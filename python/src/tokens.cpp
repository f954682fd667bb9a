#include "millstream/readers/tokens.hpp"

#include <filesystem>

#include "interpreter.hpp"
#include "millstream/pipeline/detail/batch_offer.hpp"
#include "millstream/pipeline/map.hpp"
#include "millstream/readers/to_record.hpp"

namespace millstream::python {
namespace {

using TokenPaths = std::vector<std::filesystem::path>;

TokenOptions token_options(std::int64_t length, std::int64_t stride,
                           const std::optional<std::string>& stored) {
  constexpr std::array types{DType::uint8, DType::int16,  DType::uint16,
                             DType::int32, DType::uint32, DType::int64};
  if (!stored) return {length, stride};
  return {length, stride,
          types.at(place_among("stored", *stored, {"uint8", "int16", "uint16", "int32", "uint32", "int64"}))};
}

/// The records make the same batches as the windows do, so they keep the source's offer.
Records token_records(const Reader<Tokens>& windows) {
  const auto offer =
      std::make_shared<detail::BatchOffer>(*detail::offered<detail::BatchOffer>(node_of(windows)));
  return Records(detail::with_offer(node_of(windows | to_record("tokens")), offer));
}

}  // namespace

void bind_tokens(nb::module_& module) {
  module.def(
      "token_windows",
      [](const TokenPaths& files, std::int64_t length, std::int64_t stride,
         const std::optional<std::string>& stored) {
        return token_records(
            token_windows({files.begin(), files.end()}, token_options(length, stride, stored)));
      },
      nb::call_guard<WithoutGil>());
  module.def(
      "mix_tokens",
      [](const std::vector<std::pair<TokenPaths, double>>& given, std::int64_t count, std::int64_t length,
         std::int64_t stride, const std::optional<std::string>& stored) {
        std::vector<TokenSet> sets;
        sets.reserve(given.size());
        for (const auto& [files, weight] : given) sets.push_back({{files.begin(), files.end()}, weight});
        return token_records(mix_tokens(sets, count, token_options(length, stride, stored)));
      },
      nb::call_guard<WithoutGil>());
  module.def("pack_tokens", [](const Records& input, std::int64_t length, const std::string& field,
                               std::optional<std::int64_t> end, std::int64_t pad,
                               bool split) { return input | pack_tokens({length, field, end, pad, split}); });
}

}  // namespace millstream::python
