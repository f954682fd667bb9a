#include "millstream/trainer/checkpoint.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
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
constexpr std::string_view description_suffix = ".protobuf";

std::string description_of(const std::string& parameter) {
  return parameter + std::string(description_suffix);
}

auto find_member(auto& members, std::string_view name) {
  return std::ranges::find(members, name, &detail::Members::value_type::first);
}

/// Sets all of `parameters`, or none.
void restore_all(const Checkpoint& checkpoint, std::span<const Parameter> parameters, Scope& scope) {
  std::vector<Tensor> values;
  std::vector<std::string> faults;
  for (const Parameter& parameter : parameters) {
    try {
      values.push_back(checkpoint.values(parameter));
    } catch (const Error& error) {
      faults.push_back(error.cause());
    }
  }
  if (!faults.empty()) throw Error({checkpoint.file()}, {}, fmt::to_string(fmt::join(faults, "; ")));
  for (std::size_t i = 0; i < values.size(); ++i) scope[parameters[i].name].assign(values[i]);
}

std::uint64_t hash_on(std::uint64_t hash, const Tensor& values) {
  return XXH3_64bits_withSeed(values.data(), values.bytes(), hash);
}

}  // namespace

Checkpoint::Checkpoint(const Network& network) {
  for (const Parameter& parameter : network.parameters()) set(network, parameter);
  set(format_member, format_version);
}

Checkpoint Checkpoint::load(const std::filesystem::path& path) {
  Checkpoint checkpoint;
  checkpoint.file_ = path;
  checkpoint.members_ = detail::read_tar(path);
  if (checkpoint.contains(format_member)) {
    if (checkpoint[format_member] != format_version)
      throw Error({checkpoint.file_}, {}, "the checkpoint's format is not known", "use a newer Millstream");
  } else if (checkpoint.parameters().empty()) {
    throw Error({checkpoint.file_}, {}, "not a checkpoint: the tar file holds no parameter");
  }
  return checkpoint;
}

std::string Checkpoint::bytes() const& { return detail::pack_tar(members_); }
std::string Checkpoint::bytes() && { return detail::pack_tar(std::move(members_)); }
void Checkpoint::save(const std::filesystem::path& path) const { detail::replace_file(path, bytes()); }

void Checkpoint::set(std::string name, std::string contents) {
  detail::require(!name.empty(), "each member of a checkpoint needs a name");
  if (const auto member = find_member(members_, name); member != members_.end()) {
    member->second = std::move(contents);
  } else {
    members_.emplace_back(std::move(name), std::move(contents));
  }
}

void Checkpoint::set(const Network& network, const Parameter& parameter) {
  set(parameter.name, detail::encode_values(network.scope()[parameter.name].read()));
  set(description_of(parameter.name), detail::encode_description(parameter));
}

bool Checkpoint::contains(std::string_view name) const {
  return find_member(members_, name) != members_.end();
}

const std::string& Checkpoint::operator[](std::string_view name) const {
  const auto member = find_member(members_, name);
  if (member == members_.end()) throw Error({file_}, {}, fmt::format("the checkpoint has no '{}'", name));
  return member->second;
}

std::vector<std::string> Checkpoint::names() const {
  std::vector<std::string> names;
  names.reserve(members_.size());
  for (const auto& member : members_) names.push_back(member.first);
  return names;
}

std::vector<Parameter> Checkpoint::parameters() const try {
  std::vector<Parameter> parameters;
  for (const auto& [name, contents] : members_) {
    if (name.ends_with(description_suffix))
      parameters.push_back(
          detail::decode_description(name.substr(0, name.size() - description_suffix.size()), contents));
  }
  return parameters;
} catch (const Error& error) {
  throw Error({file_}, {}, error.cause());
}

Tensor Checkpoint::values(const Parameter& parameter) const try {
  const std::string& name = parameter.name;
  const std::string& member = (*this)[name];
  const Shape stored = detail::decode_description(name, (*this)[description_of(name)]).shape;
  if (stored != parameter.shape && stored != detail::declared_shape(parameter.shape)) {
    throw Error(fmt::format("'{}' is {}, but the network needs {}", name, to_string(stored),
                            to_string(detail::declared_shape(parameter.shape))));
  }
  return detail::decode_values(name, member, parameter.shape);
} catch (const Error& error) {
  throw Error({file_}, {}, error.cause());
}

void Checkpoint::restore(Network& network) const {
  restore_all(*this, network.parameters(), network.scope());
}

Checkpoint::Unmatched Checkpoint::restore_matching(Network& network) const {
  Unmatched unmatched;
  std::vector<Parameter> matching;
  for (const Parameter& parameter : network.parameters()) {
    if (contains(parameter.name)) {
      matching.push_back(parameter);
    } else {
      unmatched.missing.push_back(parameter.name);
    }
  }
  for (const Parameter& stored : parameters()) {
    if (std::ranges::count(matching, stored.name, &Parameter::name) == 0)
      unmatched.unused.push_back(stored.name);
  }
  if (matching.empty()) {
    throw Error({file_}, {},
                fmt::format("no parameter's name matches; the checkpoint has: {}; the network has: {}",
                            fmt::join(unmatched.unused, ", "), fmt::join(unmatched.missing, ", ")));
  }
  restore_all(*this, matching, network.scope());
  return unmatched;
}

std::uint64_t weights_digest(const Network& network) {
  std::uint64_t hash = 0;
  for (const Parameter& parameter : network.parameters())
    hash = hash_on(hash, network.scope()[parameter.name].read());
  return hash;
}

std::uint64_t weights_digest(const Checkpoint& checkpoint) {
  std::uint64_t hash = 0;
  for (const Parameter& parameter : checkpoint.parameters())
    hash = hash_on(hash, checkpoint.values(parameter));
  return hash;
}

}  // namespace millstream
