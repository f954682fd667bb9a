#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace millstream {

/// Makes up `count` texts that resemble `labels`, to render as training data where real images are few.
/// Some texts recombine the labels' words, some splice parts of labels, and some put random symbols into a
/// label's pattern. They use only the labels' symbols, and the same labels always give the same texts.
/// Throws `std::invalid_argument` unless at least one label is not empty.
std::vector<std::string> imitate(const std::vector<std::string>& labels, std::size_t count);

}  // namespace millstream
