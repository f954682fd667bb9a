#include <fstream>
#include <nlohmann/json.hpp>

#include "remote/addresses.hpp"
#include "remote/service.hpp"

namespace millstream::remote {
namespace {

/// From where Hugging Face's own library looks. Empty if there is none.
std::string hub_token() {
  std::string token = variable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
  if (token.empty()) {
    const std::string caches = variable({"XDG_CACHE_HOME"}, variable({"HOME"}) + "/.cache");
    std::ifstream(variable({"HF_TOKEN_PATH"}, variable({"HF_HOME"}, caches + "/huggingface") + "/token")) >>
        token;
  }
  return std::string(trimmed(token));
}

void explain_for_hub(const Exchange& reply, const std::string& /*body*/, Refusal& refusal) {
  refusal.code = reply.header("x-error-code");
  if (refusal.code == "RepoNotFound" || refusal.code == "RevisionNotFound") refusal.is_absence = false;
  if (refusal.status == 401 || refusal.status == 403)
    refusal.hint =
        "check the data set's name. A private or gated one needs a token with access to it in HF_TOKEN";
}

Resource hub_resource(const std::string& path, const std::string& url) {
  Request request{.url = url, .explain = explain_for_hub, .signs_ranges = true};
  if (const std::string token = hub_token(); !token.empty())
    request.credentials = {"Authorization: Bearer " + token};
  return {path, [request](const std::stop_token&) { return request; }};
}

/// From a header such as `<https://...>; rel="next"`. Empty if there is none.
std::string next_link(std::string_view header) {
  const std::size_t relation = header.find(R"(rel="next")");
  const std::size_t start = header.rfind('<', relation);
  if (relation == std::string_view::npos || start == std::string_view::npos) return {};
  return std::string(header.substr(start + 1, header.find('>', start) - start - 1));
}

class Hub final : public Service {
 public:
  FolderPage list(const std::string& folder, const std::string& from, const std::stop_token& stop) override
      try {
    std::string url = HubPath(folder).listing_url(variable({"HF_ENDPOINT"}));
    // Of a link to the next page, only the query is used, so the token goes to no other host.
    url += from;
    const std::optional<Page> reply = fetch_page(hub_resource(folder, url), stop);
    if (!reply && !from.empty())
      throw RunFault({folder}, {}, "the server answered 404 in the middle of the listing");
    if (!reply) return {};

    FolderPage page;
    if (const std::string link = next_link(reply->link); !link.empty()) {
      if (link.find('?') == std::string::npos) throw_not_a_listing(folder);
      page.next = link.substr(link.find('?'));
    }
    const auto entries = nlohmann::json::parse(reply->body);
    for (const auto& entry : entries.get_ref<const nlohmann::json::array_t&>()) {
      const auto& path = entry.at("path").get_ref<const std::string&>();
      page.names.push_back(path.substr(path.rfind('/') + 1));
      if (entry.at("type") == "directory") page.names.back() += '/';
    }
    return page;
  } catch (const nlohmann::json::exception&) {
    throw_not_a_listing(folder);
  }

 private:
  [[noreturn]] static void throw_not_a_listing(const std::string& folder) {
    throw RunFault({folder}, {}, "the server's reply is not a listing of Hugging Face's",
                   "check HF_ENDPOINT");
  }

  std::optional<Resource> file_at(const std::string& path) override {
    const HubPath parts(path);
    if (parts.file.empty() || parts.file.ends_with('/')) return std::nullopt;
    return hub_resource(path, parts.file_url(variable({"HF_ENDPOINT"})));
  }

  bool is_folder(const std::string& path, const std::stop_token& stop) override {
    return !list(path, {}, stop).names.empty();
  }
};

}  // namespace

std::unique_ptr<Service> hub_service() { return std::make_unique<Hub>(); }

}  // namespace millstream::remote
