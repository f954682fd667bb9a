#pragma once

// The engine, and the sources and stages for files, images and labels.

#include "millstream/pipeline.hpp"
#include "millstream/readers/crop.hpp"
#include "millstream/readers/decode_image.hpp"
#include "millstream/readers/distort.hpp"
#include "millstream/readers/encode_label.hpp"
#include "millstream/readers/flip.hpp"
#include "millstream/readers/list_files.hpp"
#include "millstream/readers/normalize.hpp"
#include "millstream/readers/npy.hpp"
#include "millstream/readers/process.hpp"
#include "millstream/readers/read_file.hpp"
#include "millstream/readers/rendered_words.hpp"
#include "millstream/readers/resize.hpp"
#include "millstream/readers/sheet.hpp"
#include "millstream/readers/tar_samples.hpp"
#include "millstream/readers/text_lines.hpp"
#include "millstream/readers/to_record.hpp"
#include "millstream/readers/word_list.hpp"
