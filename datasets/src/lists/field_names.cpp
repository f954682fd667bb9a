#include "lists/field_names.hpp"

#include <algorithm>
#include <initializer_list>
#include <string>

namespace millstream::detail {
namespace {

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  std::string letters;
  for (const char c : name) {
    if (c >= 'A' && c <= 'Z') letters += static_cast<char>(c - 'A' + 'a');
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) letters += c;
  }
  return std::ranges::find(names, letters) != names.end();
}

}  // namespace

bool names_the_path(std::string_view name) {
  return is_among(name, {"file", "filename", "filepath", "path", "image", "imagefile", "imagename",
                         "imagepath", "img", "imgname", "imgpath"});
}

bool names_the_label(std::string_view name) {
  return is_among(name, {"label", "labels", "text", "word", "words", "transcript", "transcription", "gt",
                         "groundtruth", "identity"});
}

}  // namespace millstream::detail
