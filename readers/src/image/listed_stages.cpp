// The stages for the samples of a label list, compiled here so that a user's chain need not.

#include "millstream/readers/decode_image.hpp"
#include "millstream/readers/encode_label.hpp"
#include "millstream/readers/resize.hpp"

template void millstream::SymbolCounter::add(const Reader<Example<File, std::string>>&, const OpenOptions&);

namespace millstream::detail {

Reader<Example<Image, std::string>> add_listed_decode(const Reader<Example<File, std::string>>& files,
                                                      const std::string& field,
                                                      const DecodeOptions& options) {
  return add_decode(add_read_for_decode(files, field), field, options);
}

template Reader<Example<Image, std::string>> add_resize(const Reader<Example<Image, std::string>>&,
                                                        const std::string&, const ResizeOptions&);
template Reader<Encoded<Image>> add_encode(const Reader<Example<Image, std::string>>&,
                                           const LabelDictionary&);

}  // namespace millstream::detail
