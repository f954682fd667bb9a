#pragma once

// The engine, the readers, and the formats of particular data sets.

#include "millstream/datasets/images.hpp"
#include "millstream/datasets/label_list.hpp"
#include "millstream/datasets/ocr.hpp"
#include "millstream/readers.hpp"
