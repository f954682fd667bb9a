#include "millstream/trainer/checkpoint.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>

#include "millstream/pipeline/detail/files.hpp"
#include "paddle_parameter.hpp"
#include "tar.hpp"

namespace millstream {
namespace {

// PaddlePaddle's own files have no such member.
constexpr const char* format_member = "millstream.format";
constexpr const char* format_version = "1\n";

auto find_member(const detail::Members& members, std::string_view name) {
  return std::ranges::find(members, name, &detail::Members::value_type::first);
}

}  // namespace

Checkpoint::Checkpoint(const Network& network) {
  for (const Parameter& parameter : network.parameters()) {
    add(parameter.name, detail::encode_values(network.scope()[parameter.name].read()));
    add(parameter.name + ".protobuf", detail::encode_description(parameter));
  }
  add(format_member, format_version);
}

Checkpoint Checkpoint::load(const std::filesystem::path& path) {
  Checkpoint checkpoint;
  checkpoint.file_ = path;
  checkpoint.members_ = detail::read_tar(path);
  if (checkpoint.contains(format_member) && checkpoint[format_member] != format_version) {
    throw Error({checkpoint.file_}, {}, "the checkpoint's format is not known", "use a newer Millstream");
  }
  return checkpoint;
}

void Checkpoint::save(const std::filesystem::path& path) const {
  detail::replace_file(path, detail::pack_tar(members_));
}

void Checkpoint::add(std::string name, std::string contents) {
  detail::require(!name.empty() && !contains(name), "each member of a checkpoint needs a name of its own");
  members_.emplace_back(std::move(name), std::move(contents));
}

bool Checkpoint::contains(std::string_view name) const {
  return find_member(members_, name) != members_.end();
}

const std::string& Checkpoint::operator[](std::string_view name) const {
  const auto member = find_member(members_, name);
  if (member == members_.end()) throw Error({file_}, {}, fmt::format("the checkpoint has no '{}'", name));
  return member->second;
}

void Checkpoint::restore(Network& network) const try {
  std::vector<Tensor> values;
  for (const Parameter& parameter : network.parameters()) {
    const std::string& stored = (*this)[parameter.name];
    values.push_back(detail::decode_parameter(parameter, stored, (*this)[parameter.name + ".protobuf"]));
  }
  for (std::size_t i = 0; i < values.size(); ++i)
    network.scope()[network.parameters()[i].name].assign(values[i]);
} catch (const Error& error) {
  throw Error({file_}, {}, error.cause(), error.hint());
}

std::uint64_t weights_digest(const Network& network) {
  std::uint64_t hash = 0;
  for (const Parameter& parameter : network.parameters()) {
    const Tensor values = network.scope()[parameter.name].read();
    hash = XXH3_64bits_withSeed(values.data(), values.bytes(), hash);
  }
  return hash;
}

}  // namespace millstream
