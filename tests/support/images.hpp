#pragma once

#include <algorithm>
#include <cstdlib>
#include <ostream>

#include "millstream/pipeline/random.hpp"
#include "millstream/readers/image.hpp"

inline millstream::Image noise_image(int width, int height,
                                     millstream::Color color = millstream::Color::rgb) {
  auto image = millstream::Image::blank(width, height, color);
  millstream::Random random({image.bytes()});
  for (std::uint8_t& value : image.pixels) value = random.below(256);
  return image;
}

/// In grey levels.
struct ImageDifference {
  /// Images of other sizes differ by 256.
  ImageDifference(const millstream::Image& a, const millstream::Image& b) {
    if (a.width != b.width || a.bytes() != b.bytes()) mean = largest = 256;
    for (std::size_t i = 0; largest < 256 && i < a.bytes(); ++i) {
      const int difference = std::abs(a.pixels[i] - b.pixels[i]);
      mean += difference / static_cast<double>(a.bytes());
      largest = std::max(largest, difference);
    }
  }

  friend std::ostream& operator<<(std::ostream& out, const ImageDifference& difference) {
    return out << difference.mean << " (at most " << difference.largest << ")";
  }

  double mean = 0;
  int largest = 0;
};
