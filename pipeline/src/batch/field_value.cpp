#include "millstream/pipeline/field_value.hpp"

#include <cxxabi.h>
#include <fmt/format.h>

#include <cstdlib>
#include <map>
#include <mutex>

#include "field_access.hpp"
#include "millstream/pipeline/detail/fork.hpp"

namespace millstream {
namespace {

/// Libraries add to it as they are loaded, on any thread.
struct EnlistedTypes {
  static EnlistedTypes& instance() {
    static auto* types = new EnlistedTypes();  // Never destroyed, since a run may outlast main.
    return *types;
  }

  detail::ForkSafeMutex mutex;
  std::map<std::string_view, const detail::FieldType*> by_name;
};

}  // namespace

SharedBytes::SharedBytes(std::string contents) {
  const auto owner = std::make_shared<const std::string>(std::move(contents));
  contents_ = *owner;
  owner_ = owner;
}

bool detail::enlist(const FieldType& type) noexcept {
  if (type.unpack == nullptr) return false;
  EnlistedTypes& types = EnlistedTypes::instance();
  const std::scoped_lock lock(types.mutex);
  const FieldType*& known = types.by_name.try_emplace(type.type->name(), &type).first->second;
  // Types that are private to two files can share a name.
  if (known != nullptr && *known->type != *type.type) known = nullptr;
  return true;
}

const detail::FieldType* detail::enlisted_type(std::string_view name) {
  EnlistedTypes& types = EnlistedTypes::instance();
  const std::scoped_lock lock(types.mutex);
  const auto found = types.by_name.find(name);
  return found == types.by_name.end() ? nullptr : found->second;
}

std::string detail::type_name(const std::type_info& type) {
  if (type == typeid(void)) return "null";
  if (type == typeid(std::string)) return "std::string";
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  std::string_view name = demangled ? demangled.get() : type.name();
  for (const std::string_view scope : {"millstream::", "(anonymous namespace)::"}) {
    if (name.starts_with(scope)) name.remove_prefix(scope.size());
  }
  return std::string(name);
}

void detail::refuse_field(std::string_view name, const FieldValue& value, std::string_view wanted) {
  throw Error(fmt::format("field '{}' holds {}, not {}", name, type_name(value.type()), wanted));
}

}  // namespace millstream
