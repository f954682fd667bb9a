#pragma once

// The engine and the stages that work on samples of any type.

#include "millstream/pipeline/batching.hpp"
#include "millstream/pipeline/bucket.hpp"
#include "millstream/pipeline/cache.hpp"
#include "millstream/pipeline/chain.hpp"
#include "millstream/pipeline/dlpack.hpp"
#include "millstream/pipeline/filter.hpp"
#include "millstream/pipeline/flat_map.hpp"
#include "millstream/pipeline/map.hpp"
#include "millstream/pipeline/mix.hpp"
#include "millstream/pipeline/pad.hpp"
#include "millstream/pipeline/prefetch.hpp"
#include "millstream/pipeline/quarantine.hpp"
#include "millstream/pipeline/reader.hpp"
#include "millstream/pipeline/record.hpp"
#include "millstream/pipeline/repeat.hpp"
#include "millstream/pipeline/shuffle.hpp"
#include "millstream/pipeline/slices.hpp"
#include "millstream/pipeline/sources.hpp"
#include "millstream/pipeline/verdict.hpp"
#include "millstream/pipeline/zip.hpp"
