#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <limits>
#include <string>

#include "commands.hpp"

// The kinds of flag that commands share. Each leaves its text in one spelling, so that settings can be
// compared.
namespace millstream::command {

CLI::Validator whole(std::uint64_t least, std::uint64_t most = std::numeric_limits<int>::max());

template <class T>
CLI::Option* add_number(CLI::App& app, const char* flag, T& value, const char* help,
                        const CLI::Validator& range = whole(1)) {
  return app.add_option(flag, value, help)->transform(range)->type_name("N")->capture_default_str();
}

void add_numbers(CLI::App& app, const char* flag, std::vector<int>& values, const char* help,
                 const CLI::Validator& range);
CLI::Option* add_real(CLI::App& app, const char* flag, double& value, const char* help);
void add_choice(CLI::App& app, const char* flag, std::string& value, const char* help,
                const std::vector<std::string>& choices);
CLI::Option* add_path(CLI::App& app, const char* flag, std::string& path, const char* kind, const char* help);
CLI::Option* add_output(CLI::App& app, const char* flag, std::string& path, Output kind, const char* help);
CLI::Option* add_paths(CLI::App& app, const char* flag,
                       const std::function<void(const std::vector<std::string>&)>& set, const char* help);
ops::Window parse_size(const char* flag, std::string_view text);

void add_seed(CLI::App& app, Common& common);
void add_device(CLI::App& app, std::string& device);
/// For every command that runs a reader over the user's data.
void add_input_flags(CLI::App& app, Common& common);
void add_cache(CLI::App& app, Common& common);
CLI::Option* add_batch_size(CLI::App& app, std::size_t& size);
void add_shuffle(CLI::App& app, std::size_t& size);
const std::map<std::string, Interpolation>& interpolations();
void add_image(CLI::App& app, ResizeOptions& image);
void add_pooling(CLI::App& app, std::vector<ops::Window>& pooling, const char* help);
void add_augment(CLI::App& app, bool& augment);
void add_fonts(CLI::App& app, std::vector<std::filesystem::path>& fonts);
void add_rendering(CLI::App& app, Rendering& rendering, const char* words);
void add_profile_files(CLI::App& app, ProfileFiles& files);
void add_preset(CLI::App& app, std::string& preset);
void add_model_type(CLI::App& app, std::string& type);

// `describe` declares a command's flags, and `settle` completes them once the command line has been read.
void describe(CLI::App& app, TrainOcr& flags, Common& common);
void describe(CLI::App& app, TrainMlp& flags, Common& common);
void describe(CLI::App& app, TrainCtr& flags, Common& common);
void describe(CLI::App& app, TrainGnr& flags, Common& common);
void settle(CLI::App& app, TrainGnr& flags, Common& common);
void settle(CLI::App& app, TrainOcr& flags, Common& common);
void settle(CLI::App& app, TrainMlp& flags, Common& common);
void settle(CLI::App& app, TrainCtr& flags, Common& common);

}  // namespace millstream::command
