#pragma once

#include "millstream/command/job.hpp"
#include "millstream/command/log.hpp"
#include "millstream/command/model.hpp"
#include "millstream/command/predictions.hpp"
#include "millstream/command/program.hpp"
#include "millstream/command/shared_flags.hpp"
