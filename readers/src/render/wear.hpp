#pragma once

#include <cstddef>
#include <opencv2/core.hpp>

#include "millstream/pipeline/random.hpp"
#include "millstream/readers/image.hpp"

// What makes rendered text as varied as real text. Ink is how much of each pixel is covered, from 0 to 255,
// and `size` is the font's, in pixels.
namespace millstream::detail {

inline int between(Random& random, int low, int high) {
  return low + static_cast<int>(random.below(high - low + 1));
}

inline bool happens(Random& random, double probability) { return random.uniform() < probability; }

cv::Mat thickened(const cv::Mat& ink, int pixels);
/// Shades around `level` that vary smoothly, as uneven light or a mottled wall does.
cv::Mat mottled(cv::Size size, int level, int spread, Random& random);

/// Makes ink spread, or fade in patches and grains, as worn printers and poor scans do.
void wear_print(cv::Mat ink, int size, Random& random);
/// Lettering as signs have it: heavy, condensed or wide, on an arc, or with a part of its frame.
cv::Mat as_on_a_sign(cv::Mat ink, std::size_t symbols, int size, Random& random);
/// Strews lines and rings of about that shade, as things behind a word would show.
void add_clutter(cv::Mat background, int level, int spread, Random& random);
/// May leave the image faint, or with as few pixels as a distant word has.
Image as_photographed(Image image, Random& random);

}  // namespace millstream::detail
