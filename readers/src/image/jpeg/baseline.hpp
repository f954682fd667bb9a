#pragma once

#include <string_view>

#include "image/bands.hpp"
#include "image/jpeg/libjpeg.hpp"
#include "image/jpeg/part.hpp"

namespace millstream::detail::jpeg {

/// The fast path for ordinary JPEGs: one Huffman-coded scan of grey or YCbCr, with chroma at full or half
/// resolution either way. libjpeg has read the `header`, and `scan` is the rest of the file.
///
/// It hands over libjpeg's very pixels, and returns how many rows that was. At anything unusual or doubtful
/// it stops short of the last row, and leaves it to libjpeg to read the file or to say what is wrong.
int decode_baseline(const jpeg_decompress_struct& header, std::string_view scan, const Part& part,
                    const TakeBand& take);

}  // namespace millstream::detail::jpeg
