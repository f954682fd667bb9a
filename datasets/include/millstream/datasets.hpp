#pragma once

// The engine, the readers, and the formats of particular data sets.

#include "millstream/datasets/audit.hpp"
#include "millstream/datasets/avazu.hpp"
#include "millstream/datasets/ctr.hpp"
#include "millstream/datasets/gnr.hpp"
#include "millstream/datasets/images.hpp"
#include "millstream/datasets/imitate.hpp"
#include "millstream/datasets/label_list.hpp"
#include "millstream/datasets/mnist.hpp"
#include "millstream/datasets/ocr.hpp"
#include "millstream/datasets/small_images.hpp"
#include "millstream/datasets/table.hpp"
#include "millstream/readers.hpp"
