#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace millstream::detail {

/// A comma, a semicolon or a tab: the one that the header has most of.
char csv_separator(std::string_view header);

/// The fields of one line, without the spaces and quotes around them. They point into `line`, in which each
/// doubled quote becomes one. Throws an Error for a quote that is out of place.
std::vector<std::string_view> split_csv(std::string& line, char separator);

}  // namespace millstream::detail
