#include "millstream/readers/image_transform.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "image/geometry/scene.hpp"
#include "image/settings.hpp"

namespace millstream {

ImageTransform::ImageTransform(StageOptions stage, bool random, ImageFields fields, Work work)
    : stage_(std::move(stage)), random_(random), fields_(std::move(fields)), work_(std::move(work)) {
  std::set<std::string> names{fields_.image};
  for (const auto* followers : {&fields_.masks, &fields_.boxes}) {
    for (const std::string& name : *followers) {
      if (!names.insert(name).second)
        throw std::invalid_argument(fmt::format("{}: the field '{}' is named twice", stage_.name, name));
    }
  }
}

Image ImageTransform::operator()(Image image, Random& random) const {
  detail::Scene scene(std::move(image));
  work_(scene, random);
  return std::move(scene.image);
}

Reader<Record> ImageTransform::operator()(const Reader<Record>& records) const {
  std::string version = detail::version_on(fields_.image, stage_.version);
  if (!fields_.masks.empty() || !fields_.boxes.empty())
    version += fmt::format(" masks {} fill {} boxes {}", fmt::join(fields_.masks, ","), fields_.mask_fill,
                           fmt::join(fields_.boxes, ","));
  auto body = [fields = fields_, work = work_](Record& record, const Tag& tag,
                                               const detail::Context& context) {
    Random random = context.random(tag);
    detail::Scene scene(detail::input_in<Image>(record[fields.image], fields.image));
    work(scene, random);
    for (const std::string& name : fields.masks)
      record[name] = scene.moved_mask(record[name], name, fields.mask_fill);
    for (const std::string& name : fields.boxes) record[name] = scene.moved_boxes(record[name], name);
    record[fields.image] = std::move(scene.image);
    return std::move(record);
  };
  return detail::add_map(records, {stage_.name, version, stage_.blocking, random_}, std::move(body),
                         {.names_no_file = true});
}

detail::NodeHead ImageTransform::head_without_fields() const {
  detail::expect_no_field(stage_.name, fields_.image);
  for (const auto* followers : {&fields_.masks, &fields_.boxes}) {
    if (!followers->empty()) detail::expect_no_field(stage_.name, followers->front());
  }
  return {stage_.name, stage_.version, stage_.blocking, random_};
}

ImageTransform random_apply(double probability, ImageTransform transform) {
  detail::check_setting(transform.stage_.name, "the probability", probability, 0, 1);
  if (probability == 1) return transform;
  transform.stage_.version += fmt::format(" with probability {}", probability);
  transform.random_ = true;
  transform.work_ = [probability, work = std::move(transform.work_)](detail::Scene& scene, Random& random) {
    if (random.uniform() < probability) work(scene, random);
  };
  return transform;
}

}  // namespace millstream
