#include <fcntl.h>
#include <sys/resource.h>

#include <opencv2/core.hpp>
#include <thread>

#include "millstream/pipeline/detail/descriptor_permit.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/readers.hpp"
#include "support/support.hpp"

namespace {

/// What ends a run that skips bad samples, and whose map calls `action`.
std::string error_despite_skipping(const std::function<void()>& action) {
  const auto acting =
      ms::range(4) | ms::map([&action](std::int64_t n) { return n == 2 ? (action(), n) : n; });
  return error_of([&] {
    collect(acting | ms::batch(2), {.on_error = ms::OnError::skip, .on_skip = [](const ms::Error&) {}});
  });
}

TEST(Shortage, OfMemoryIsNeverSkipped) {
  EXPECT_EQ(error_despite_skipping([] { throw ms::Error("a bad sample"); }), "no error");
  EXPECT_EQ(error_despite_skipping([] { throw std::bad_alloc(); }), "range:3: map: out of memory");
  EXPECT_THAT(error_despite_skipping([] { cv::error(cv::Error::StsNoMem, "", "", "", 0); }),
              testing::HasSubstr("Insufficient memory"));
}

TEST(Shortage, OfDescriptorsIsNeverSkipped) {
  const Folder folder;
  const std::string path = folder.write("a", "");
  ms::load_file({path});
  for (const auto& open : std::vector<std::function<void()>>{[&] { ms::load_file({path}); },
                                                             [&] { ms::class_names(folder.path()); },
                                                             [&] { ms::tar_samples({folder / "*"}); }}) {
    rlimit usual{};
    getrlimit(RLIMIT_NOFILE, &usual);
    const auto without_descriptors = [&] {
      const rlimit none{0, usual.rlim_max};
      setrlimit(RLIMIT_NOFILE, &none);
      const std::shared_ptr<void> restore(nullptr, [&usual](void*) { setrlimit(RLIMIT_NOFILE, &usual); });
      open();
    };
    EXPECT_THAT(error_despite_skipping(without_descriptors), testing::EndsWith("Too many open files"));
  }
}

/// Exits with 0 if 64 threads that each keep a file open for a while get by on 24 descriptors.
[[noreturn]] void read_with_few_descriptors() {
  const rlimit few{24, 24};
  setrlimit(RLIMIT_NOFILE, &few);
  const auto slow_read = [](std::int64_t n) {
    const ms::detail::DescriptorPermit permit;
    const ms::detail::Descriptor file("/dev/null", O_RDONLY);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    return n;
  };
  const auto numbers = collect(ms::range(200) | ms::map({.blocking = ms::Blocking::always}, slow_read));
  std::_Exit(numbers.size() == 200 ? 0 : 1);
}

TEST(Shortage, FewDescriptorsMeanFewerReadsAtOnce) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, which has yet to count its descriptors.
  EXPECT_EXIT(read_with_few_descriptors(), testing::ExitedWithCode(0), "");
}

}  // namespace
