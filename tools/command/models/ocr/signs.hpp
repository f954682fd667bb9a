#pragma once

#include <string>
#include <vector>

// What `train ocr --preset signs` renders. Both functions throw an Error that names the packages to install.
namespace millstream::command {

std::vector<std::string> fonts_for_signs();
/// English words, with the short ones more often.
std::vector<std::string> words_for_signs();

}  // namespace millstream::command
