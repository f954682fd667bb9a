// Each case is compiled by itself, and must fail.

#include "millstream/readers.hpp"

namespace ms = millstream;

int main() {
  const auto files = ms::list_files(".");
#if defined(MISFIT_map)
  const auto chain = files | ms::map([](int number) { return number; });
#elif defined(MISFIT_filter)
  const auto chain = files | ms::filter([](int number) { return number > 0; });
#elif defined(MISFIT_batch)
  const auto chain = files | ms::batch(2);
#elif defined(MISFIT_prefetch)
  const auto chain = files | ms::prefetch(ms::Device::best());
#elif defined(MISFIT_decode_image)
  const auto chain = files | ms::decode_image() | ms::decode_image();
#elif defined(MISFIT_resize)
  const auto chain = files | ms::resize({.width = 1, .height = 1});
#elif defined(MISFIT_random_resized_crop)
  const auto chain = files | ms::random_resized_crop({.width = 1, .height = 1});
#elif defined(MISFIT_normalize)
  const auto chain = files | ms::normalize();
#elif defined(MISFIT_ImageTransform)
  const auto chain = files | ms::trivial_augment();
#elif defined(MISFIT_encode_label)
  const auto chain = files | ms::encode_label(ms::LabelDictionary(ms::SymbolCounter()));
#elif defined(MISFIT_pack_tokens)
  const auto chain = files | ms::pack_tokens({.length = 1});
#endif
}
