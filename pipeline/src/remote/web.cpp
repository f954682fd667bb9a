#include "millstream/pipeline/detail/urls.hpp"
#include "remote/addresses.hpp"
#include "remote/service.hpp"

namespace millstream::remote {
namespace {

class Web final : public Service {
 public:
  FolderPage list(const std::string& folder, const std::string& /*from*/,
                  const std::stop_token& /*stop*/) override {
    throw RunFault({folder}, {}, "HTTP has no way to list a folder",
                   "name the files with braces, as in shard-{000..127}.tar, or in a label list");
  }

 private:
  std::optional<Resource> file_at(const std::string& path) override {
    if (is_folder(path, {})) return std::nullopt;
    const auto explain = [is_signed = detail::has_query(path)](const Exchange&, const std::string&,
                                                               Refusal& refusal) {
      if (is_signed && refusal.status / 100 == 4) refusal.hint = "if the URL is signed, it may have expired";
    };
    return Resource{path, [request = Request{.url = web_url(path), .explain = explain}](
                              const std::stop_token&) { return request; }};
  }

  bool is_folder(const std::string& path, const std::stop_token& /*stop*/) override {
    return path.ends_with('/') && !detail::has_query(path);
  }
};

}  // namespace

std::unique_ptr<Service> web_service() { return std::make_unique<Web>(); }

}  // namespace millstream::remote
