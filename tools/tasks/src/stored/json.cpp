#include "millstream/tasks/json.hpp"

#include <nlohmann/json.hpp>

namespace millstream {

struct Json::Tree {
  nlohmann::ordered_json root;
};

namespace {

template <class Read>
auto with_our_exception(const Read& read) try {
  return read();
} catch (const nlohmann::json::exception& error) {
  throw Json::Mismatch(error.what());
}

}  // namespace

Json::Json(Tree&& tree) : tree_(std::make_shared<const Tree>(std::move(tree))) {}

Json::Json(const std::vector<Member>& members) {
  // Made from a range, an object does not search its members for each new name.
  std::vector<std::pair<std::string, nlohmann::ordered_json>> pairs;
  pairs.reserve(members.size());
  for (const Member& member : members) pairs.emplace_back(member.name, member.value.tree_->root);
  *this = Json(Tree{
      nlohmann::ordered_json::object_t(std::move_iterator(pairs.begin()), std::move_iterator(pairs.end()))});
}

Json::Json(std::initializer_list<Member> members) : Json(std::vector(members)) {}

Json Json::list(std::size_t size, const std::function<Json(std::size_t)>& item) {
  Tree tree{nlohmann::ordered_json::array()};
  for (std::size_t index = 0; index < size; ++index) tree.root.push_back(item(index).tree_->root);
  return Json(std::move(tree));
}

Json Json::parse(std::string_view text) {
  return with_our_exception([&] { return Json(Tree{nlohmann::ordered_json::parse(text)}); });
}

std::string Json::text(int indent, bool ascii) const {
  return tree_->root.dump(indent, ' ', ascii, nlohmann::json::error_handler_t::replace);
}

bool Json::contains(const std::string& name) const { return tree_->root.contains(name); }

Json Json::operator[](const std::string& name) const {
  return with_our_exception([&] { return Json(Tree{tree_->root.at(name)}); });
}

std::vector<Json::Member> Json::members() const {
  if (!tree_->root.is_object()) throw Mismatch(text() + " is not an object");
  std::vector<Member> all;
  for (const auto& [name, value] : tree_->root.items()) all.push_back({name, Json(Tree{value})});
  return all;
}

std::vector<Json> Json::items() const {
  if (!tree_->root.is_array()) throw Mismatch(text() + " is not a list");
  std::vector<Json> all;
  for (const auto& item : tree_->root) all.push_back(Json(Tree{item}));
  return all;
}

bool Json::is_real() const { return tree_->root.is_number_float(); }

template <class T>
Json Json::of(const T& value) {
  return Json(Tree{value});
}

template <class T>
T Json::get() const {
  return with_our_exception([this] { return tree_->root.get<T>(); });
}

template Json Json::of(const bool&);
template Json Json::of(const std::int64_t&);
template Json Json::of(const std::uint64_t&);
template Json Json::of(const double&);
template Json Json::of(const std::string&);
template bool Json::get() const;
template std::int64_t Json::get() const;
template std::uint64_t Json::get() const;
template double Json::get() const;
template std::string Json::get() const;

}  // namespace millstream
