#pragma once

#include "lanes.hpp"

// In these kernels a row is one pixel, and its columns are the channels.
namespace millstream::kernels {

struct Pooling {
  Index height;  // Of the input.
  Index width;
  Index window_height;
  Index window_width;

  /// Calls `visit` with each input pixel in the window of output pixel `pixel`.
  template <class Visit>
  MILLSTREAM_SHARED void for_window(Index pixel, const Visit& visit) const {
    const Index columns = ceil_div(width, window_width);
    const Index rows = ceil_div(height, window_height);
    const Index left = pixel % columns * window_width;
    const Index top = pixel / columns % rows * window_height;
    const Index image = pixel / columns / rows;
    for (Index y = top; y < least(height, top + window_height); ++y) {
      for (Index x = left; x < least(width, left + window_width); ++x)
        visit((image * height + y) * width + x);
    }
  }
};

/// Also notes which place in its window each maximum came from; the first wins a tie.
struct MaxPool {
  Pooling pooling;
  const float* x;
  float* y;
  std::int32_t* places;

  MILLSTREAM_SHARED void operator()(Index pixel, Lanes lanes) const {
    float* best = y + pixel * lanes.width;
    std::int32_t* winner = places + pixel * lanes.width;
    std::int32_t place = 0;
    pooling.for_window(pixel, [&](Index source) {
      const float* values = x + source * lanes.width;
      if (place == 0) {
        lanes.each([&](Index c) { best[c] = values[c]; });
        lanes.each([&](Index c) { winner[c] = 0; });
      } else {
        // As arithmetic, and apart, these vectorise. A branch here would be mispredicted half the time.
        lanes.each([&](Index c) {
          winner[c] += static_cast<std::int32_t>(values[c] > best[c]) * (place - winner[c]);
        });
        lanes.each([&](Index c) { best[c] = values[c] > best[c] ? values[c] : best[c]; });
      }
      ++place;
    });
  }
};

struct MaxPoolGradient {
  Pooling pooling;
  const std::int32_t* places;
  const float* dy;
  float* dx;

  MILLSTREAM_SHARED void operator()(Index pixel, Lanes lanes) const {
    const Index at = pixel * lanes.width;
    std::int32_t place = 0;
    pooling.for_window(pixel, [&](Index source) {
      lanes.each([&](Index c) {
        const float gradient = dy[at + c];
        dx[source * lanes.width + c] = places[at + c] == place ? gradient : 0;
      });
      ++place;
    });
  }
};

/// Copies between images [batch, height, width, channels] and frames [batch, width, channels, height].
struct MoveFrames {
  Index height;
  Index width;
  bool to_frames;
  const float* from;
  float* to;

  MILLSTREAM_SHARED void operator()(Index pixel, Lanes lanes) const {
    const Index y = pixel / width % height;
    const Index frame = pixel / width / height * width + pixel % width;
    lanes.each([&](Index c) {
      const Index in_image = pixel * lanes.width + c;
      const Index in_frames = (frame * lanes.width + c) * height + y;
      to[to_frames ? in_frames : in_image] = from[to_frames ? in_image : in_frames];
    });
  }
};

}  // namespace millstream::kernels
