#include "mnist/framing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "millstream/readers/resize.hpp"

// MNIST's makers scaled each digit to fit a box of 20 x 20 pixels, keeping its aspect, and then moved it by
// whole pixels until its centre of mass lay at (14, 14) in an image of 28 x 28.
namespace millstream {
namespace {

constexpr int mnist_side = 28;
constexpr int mnist_box = 20;
constexpr double mnist_middle = 14;
/// A pixel is part of a stroke from this level on, where the strongest ink is 255.
constexpr int stroke_level = 80;

std::vector<std::uint8_t> border_of(const Image& image) {
  std::vector<std::uint8_t> border;
  for (int x = 0; x < image.width; ++x) {
    border.push_back(image.pixels[x]);
    border.push_back(image.pixels[(image.height - 1) * image.width + x]);
  }
  for (std::size_t row = 0; row < image.pixels.size(); row += image.width) {
    border.push_back(image.pixels[row]);
    border.push_back(image.pixels[row + image.width - 1]);
  }
  return border;
}

bool has_light_border(const Image& image) {
  const std::vector<std::uint8_t> border = border_of(image);
  return std::reduce(border.begin(), border.end(), std::size_t{0}) > 128 * border.size();
}

int median_level(std::vector<std::uint8_t> levels) {
  const auto median = levels.begin() + std::ssize(levels) / 2;
  std::ranges::nth_element(levels, median);
  return *median;
}

int paper_level(const Image& image) { return median_level(border_of(image)); }

/// How far the border's pixels lie from the paper's level, in all.
std::int64_t unevenness_of(const Image& image) {
  const int paper = paper_level(image);
  std::int64_t sum = 0;
  for (const int level : border_of(image)) sum += std::abs(level - paper);
  return sum;
}

/// Takes out light that rises steadily from one side to the other, as it does in a photo.
Image evenly_lit(Image image) {
  const int width = image.width;
  const int height = image.height;
  const auto edge = [&image](int first, int step, int count) {
    std::vector<std::uint8_t> levels(count);
    for (int at = 0; at < count; ++at) levels[at] = image.pixels[first + at * step];
    return median_level(std::move(levels));
  };
  const double across = edge(width - 1, width, height) - edge(0, width, height);
  const double down = edge((height - 1) * width, 1, width) - edge(0, 1, width);
  Image even = image;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const double light = across * ((x + 0.5) / width - 0.5) + down * ((y + 0.5) / height - 0.5);
      std::uint8_t& level = even.pixels[y * width + x];
      level = static_cast<std::uint8_t>(std::clamp(level - light + 0.5, 0., 255.));
    }
  }
  // Edges also differ where a stroke runs along one, and then no slope evens them out.
  if (2 * unevenness_of(even) < unevenness_of(image)) return even;
  return image;
}

/// The bounds and the weight of some ink.
struct Blot {
  void add(int x, int y, int level) { add({x, y, x + 1, y + 1, 1. * level, 1. * level * x, 1. * level * y}); }
  void add(const Blot& other) {
    *this = {std::min(left, other.left),     std::min(top, other.top), std::max(right, other.right),
             std::max(bottom, other.bottom), mass + other.mass,        x_moment + other.x_moment,
             y_moment + other.y_moment};
  }
  int longer_side() const { return std::max(right - left, bottom - top); }

  int left = Image::most_pixels;
  int top = Image::most_pixels;
  int right = 0;
  int bottom = 0;
  double mass = 0;
  double x_moment = 0;
  double y_moment = 0;
};

Blot blot_from(int least_level, const Image& ink) {
  Blot blot;
  for (int at = 0; at < std::ssize(ink.pixels); ++at) {
    if (ink.pixels[at] >= least_level) blot.add(at % ink.width, at / ink.width, ink.pixels[at]);
  }
  return blot;
}

/// Erases the strokes that are joined to the pixel `start`, and returns them.
Blot take_blot(Image& ink, int start) {
  Blot blot;
  std::vector<std::pair<int, int>> open;
  const auto visit = [&](int x, int y) {
    if (x < 0 || y < 0 || x >= ink.width || y >= ink.height) return;
    std::uint8_t& level = ink.pixels[y * ink.width + x];
    if (level < stroke_level) return;
    blot.add(x, y, std::exchange(level, 0));
    open.emplace_back(x, y);
  };
  for (visit(start % ink.width, start / ink.width); !open.empty();) {
    const auto [x, y] = open.back();
    open.pop_back();
    for (int around = 0; around < 9; ++around) visit(x + around % 3 - 1, y + around / 3 - 1);
  }
  return blot;
}

/// All the strokes, without specks that have under a twentieth of the ink of the heaviest.
Blot strokes_of(Image ink) {
  std::vector<Blot> blots;
  double heaviest = 0;
  for (int at = 0; at < std::ssize(ink.pixels); ++at) {
    if (ink.pixels[at] >= stroke_level)
      heaviest = std::max(heaviest, blots.emplace_back(take_blot(ink, at)).mass);
  }
  Blot strokes;
  for (const Blot& blot : blots) {
    if (20 * blot.mass >= heaviest) strokes.add(blot);
  }
  return strokes;
}

/// Maps the level `black` to 0 and `white` to 255, which may be the darker of the two.
void stretch_levels(Image& image, double black, double white) {
  for (std::uint8_t& level : image.pixels)
    level = static_cast<std::uint8_t>(std::clamp(255 * (level - black) / (white - black) + 0.5, 0., 255.));
}

/// Light strokes on black. The ink lies on whichever side of the paper's level strays further from it.
Image ink_of(Image image) {
  const int paper = paper_level(image);
  std::int64_t lighter = 0;
  for (const int level : image.pixels) lighter += std::int64_t{level - paper} * std::abs(level - paper);
  const int ink = lighter > 0 ? std::ranges::max(image.pixels) : std::ranges::min(image.pixels);
  // The first tenth of the way from the paper to the ink is the paper's grain.
  stretch_levels(image, paper + (ink - paper) / 10., ink);
  return image;
}

/// A picture of this size, with the top left corner of `image` at (left, top) and black elsewhere.
Image placed(const Image& image, int left, int top, int width, int height) {
  Image result = Image::blank(width, height, Color::gray);
  for (int y = std::max(top, 0); y < std::min(height, top + image.height); ++y) {
    for (int x = std::max(left, 0); x < std::min(width, left + image.width); ++x)
      result.pixels[y * width + x] = image.pixels[(y - top) * image.width + x - left];
  }
  return result;
}

Image centered_like_mnist(Image image) {
  image = like_mnist(std::move(image));
  if (detail::framing_of(image) == Framing::centered) return image;
  image = evenly_lit(std::move(image));
  if (std::ranges::min(image.pixels) == std::ranges::max(image.pixels))
    return Image::blank(mnist_side, mnist_side, Color::gray);

  const Image ink = ink_of(std::move(image));
  const Blot strokes = strokes_of(ink);
  Image digit =
      placed(ink, -strokes.left, -strokes.top, strokes.right - strokes.left, strokes.bottom - strokes.top);
  const auto scaled = [&strokes](int side) {
    return std::max(1, static_cast<int>(std::lround(1. * mnist_box * side / strokes.longer_side())));
  };
  const ResizeOptions box{scaled(digit.width), scaled(digit.height), Interpolation::cubic};
  digit = resized(std::move(digit), box);
  // Thin strokes fade as they shrink.
  stretch_levels(digit, 0, std::max<int>(std::ranges::max(digit.pixels), 1));

  const Blot all = blot_from(0, digit);
  const auto shift = [&all](double moment) {
    return static_cast<int>(std::lround(mnist_middle - moment / std::max(all.mass, 1.)));
  };
  return placed(digit, shift(all.x_moment), shift(all.y_moment), mnist_side, mnist_side);
}

}  // namespace

Framing detail::framing_of(const Image& image) {
  if (has_light_border(image)) return Framing::none;
  if (image.width != mnist_side || image.height != mnist_side || paper_level(image) > 8 ||
      std::ranges::max(image.pixels) < 200)
    return Framing::light_on_dark;
  // The margins allow for a digit's faint edges, and for JPEG's noise.
  const Blot blot = blot_from(32, image);
  const auto is_central = [&blot](double moment) {
    return std::abs(moment / blot.mass - mnist_middle) < 0.75;
  };
  const bool fills_box = blot.longer_side() <= mnist_box && blot.longer_side() >= mnist_box - 2;
  return fills_box && is_central(blot.x_moment) && is_central(blot.y_moment) ? Framing::centered
                                                                             : Framing::light_on_dark;
}

Image like_mnist(Image image) {
  image = converted(std::move(image), Color::gray);
  if (has_light_border(image)) {
    for (std::uint8_t& pixel : image.pixels) pixel = 255 - pixel;
  }
  return image;
}

Image fitted(Image image, const ImageForm& form) {
  if (form.framing == Framing::light_on_dark) image = like_mnist(std::move(image));
  if (form.framing == Framing::centered) image = centered_like_mnist(std::move(image));
  return resized(
      converted(std::move(image), form.color),
      {.width = form.width, .height = form.height, .interpolation = Interpolation::area, .antialias = false});
}

}  // namespace millstream
