#pragma once

// The engine and the stages that work on samples of any type.

#include "millstream/pipeline/batching.hpp"
#include "millstream/pipeline/filter.hpp"
#include "millstream/pipeline/map.hpp"
#include "millstream/pipeline/prefetch.hpp"
#include "millstream/pipeline/reader.hpp"
#include "millstream/pipeline/shuffle.hpp"
#include "millstream/pipeline/sources.hpp"
