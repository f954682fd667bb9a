#pragma once

#include <string>

#include "millstream/tasks/ocr.hpp"

namespace millstream::detail {

/// With every default written out, so that a later change of default cannot alter a stored model.
std::string to_json(const OcrSettings& settings);
/// Throws std::invalid_argument if the text does not describe an OCR model.
OcrSettings parse_ocr_settings(const std::string& text);

}  // namespace millstream::detail
