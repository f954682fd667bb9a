#pragma once

#include <string_view>

// What people call the columns of a table and the keys of a record. Case and punctuation do not count.
namespace millstream::detail {

bool names_the_path(std::string_view name);
bool names_the_label(std::string_view name);

}  // namespace millstream::detail
