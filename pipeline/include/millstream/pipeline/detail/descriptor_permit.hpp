#pragma once

namespace millstream::detail {

/// Held while the file of one sample is open. The process has a permit for every second descriptor that was
/// free when the first was asked for, so under a low limit reads wait for each other instead of failing.
class DescriptorPermit {
 public:
  DescriptorPermit();
  DescriptorPermit(const DescriptorPermit&) = delete;
  DescriptorPermit& operator=(const DescriptorPermit&) = delete;
  ~DescriptorPermit();
};

}  // namespace millstream::detail
