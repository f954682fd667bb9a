// The likeliest mistakes in a chain. CMakeLists.txt compiles each by itself, and says what the first error
// must be.

#include "millstream/readers.hpp"

namespace ms = millstream;

int main() {
  const auto files = ms::class_folders(".");
  const auto images = files | ms::decode_image();
#if defined(MISFIT_resize_before_decoding)
  const auto chain = files | ms::resize({.width = 1, .height = 1});
#elif defined(MISFIT_crop_after_batch)
  const auto chain = images | ms::batch(2) | ms::random_resized_crop({.width = 1, .height = 1});
#elif defined(MISFIT_flip_after_normalize)
  const auto chain = images | ms::normalize() | ms::random_flip();
#elif defined(MISFIT_normalize_before_decoding)
  const auto chain = files | ms::normalize();
#elif defined(MISFIT_augment_before_decoding)
  const auto chain = files | ms::trivial_augment();
#elif defined(MISFIT_decode_a_string)
  const auto chain = ms::text_lines("paths.txt") | ms::decode_image();
#elif defined(MISFIT_batch_of_files)
  const auto chain = files | ms::batch(2);
#elif defined(MISFIT_batch_twice)
  const auto chain = images | ms::batch(2) | ms::batch(2);
#elif defined(MISFIT_prefetch_before_batch)
  const auto chain = images | ms::prefetch(ms::Device::best());
#elif defined(MISFIT_encode_a_number)
  const auto chain = files | ms::encode_label(ms::LabelDictionary(ms::SymbolCounter()));
#elif defined(MISFIT_pack_files)
  const auto chain = files | ms::pack_tokens({.length = 1});
#elif defined(MISFIT_map_of_a_part)
  const auto chain = images | ms::map([](const ms::Image& image) { return image; });
#elif defined(MISFIT_map_without_a_result)
  const auto chain = ms::range(2) | ms::map([](std::int64_t& number) { ++number; });
#elif defined(MISFIT_filter_of_a_part)
  const auto chain = files | ms::filter([](int label) { return label > 0; });
#elif defined(MISFIT_function_without_map)
  const auto chain = ms::range(2) | [](std::int64_t number) { return number; };
#elif defined(MISFIT_stage_without_parentheses)
  const auto chain = files | ms::shuffle;
#elif defined(MISFIT_source_as_a_stage)
  const auto chain = files | files;
#elif defined(MISFIT_loop_without_open)
  for (const auto& image : images) continue;
#endif
}
