#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace millstream {

/// Makes up `count` texts that resemble the labels, to render where real images are few. Some are the labels'
/// words in new company, some are spliced from their parts, and some are random symbols in a label's pattern.
/// They have only the labels' symbols, and the same labels always give the same texts.
std::vector<std::string> imitate(const std::vector<std::string>& labels, std::size_t count);

}  // namespace millstream
