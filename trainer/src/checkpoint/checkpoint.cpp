#include "millstream/trainer/checkpoint.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "in_place.hpp"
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
  return std::ranges::find(members, name, &detail::CheckpointMember::name);
}

[[noreturn]] void throw_no_member(const std::string& file, std::string_view name) {
  throw Error({file}, {}, fmt::format("the checkpoint has no '{}'", name));
}

void put_member(detail::Members& members, detail::CheckpointMember member) {
  detail::require(!member.name.empty(), "each member of a checkpoint needs a name");
  if (const auto old = find_member(members, member.name); old != members.end()) {
    *old = std::move(member);
  } else {
    members.push_back(std::move(member));
  }
}

const std::string& whole_contents(detail::CheckpointMember& member) {
  if (member.values.size() == 0) return member.contents;
  const Tensor values = std::exchange(member.values, {});
  return member.contents.append(static_cast<const char*>(values.data()), values.bytes());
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

Checkpoint::Checkpoint(const Network& network) : Checkpoint(view_of(network)) { copy_values(); }

Checkpoint Checkpoint::view_of(const Network& network) {
  Checkpoint view;
  for (const Parameter& parameter : network.parameters()) {
    view.refer_to(parameter.name, detail::values_in_place(network.scope(), parameter.name));
    view.set(description_of(parameter.name), detail::encode_description(parameter));
  }
  view.set(format_member, format_version);
  return view;
}

void Checkpoint::refer_to(std::string name, Tensor values) {
  put_member(members_, {std::move(name), detail::encode_header(values.size()), std::move(values)});
}

void Checkpoint::copy_values() {
  for (detail::CheckpointMember& member : members_) whole_contents(member);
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
  put_member(members_, {std::move(name), std::move(contents)});
}

void Checkpoint::set(const Network& network, const Parameter& parameter) {
  refer_to(parameter.name, detail::values_in_place(network.scope(), parameter.name));
  whole_contents(*find_member(members_, parameter.name));
  set(description_of(parameter.name), detail::encode_description(parameter));
}

bool Checkpoint::contains(std::string_view name) const {
  return find_member(members_, name) != members_.end();
}

const std::string& Checkpoint::operator[](std::string_view name) const {
  const auto member = find_member(members_, name);
  if (member == members_.end()) throw_no_member(file_, name);
  return whole_contents(*member);
}

std::vector<std::string> Checkpoint::names() const {
  std::vector<std::string> names;
  names.reserve(members_.size());
  for (const auto& member : members_) names.push_back(member.name);
  return names;
}

std::vector<Parameter> Checkpoint::parameters() const try {
  std::vector<Parameter> parameters;
  for (const auto& [name, contents, uncopied] : members_) {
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
  const auto member = find_member(members_, name);
  if (member == members_.end()) throw_no_member(file_, name);
  const Shape stored = detail::decode_description(name, (*this)[description_of(name)]).shape;
  if (stored != parameter.shape && stored != detail::declared_shape(parameter.shape)) {
    throw Error(fmt::format("'{}' is {}, but the network needs {}", name, to_string(stored),
                            to_string(detail::declared_shape(parameter.shape))));
  }
  if (member->values.size() > 0) return {owner_of(member->values), DType::float32, parameter.shape};
  return detail::decode_values(name, member->contents, parameter.shape);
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
