#pragma once

#include <string>

#include "millstream/datasets/label_list.hpp"

// The inputs of `infer`, for a model that takes pictures.
namespace millstream::command {

using ListedPicture = Example<File, std::string>;

/// Whether the path names an image or a folder.
bool names_pictures(const std::string& path);

/// Those of a folder, an image or a label list. Their labels may be empty.
Reader<ListedPicture> pictures_in(const std::string& input, LabelListOptions options);

}  // namespace millstream::command
