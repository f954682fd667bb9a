#pragma once

#include "flag_kinds.hpp"

namespace millstream::command {

/// For every command that reads a label list.
void add_list_flags(CLI::App& app, Common& common);

void describe(CLI::App& app, Dict& flags, Common& common);
void describe(CLI::App& app, Check& flags, Common& common);

}  // namespace millstream::command
