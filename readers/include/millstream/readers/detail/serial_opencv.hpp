#pragma once

namespace millstream::detail {

/// From now on, OpenCV runs its parallel loops on the calling thread, and so leaves oneTBB alone. A forked
/// child does this by itself. No other thread may be inside OpenCV.
void make_opencv_serial();

}  // namespace millstream::detail
