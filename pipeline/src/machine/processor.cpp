// Ends a program whose processor is older than the build with a message, where it would get SIGILL.

#include <cstdio>
#include <cstdlib>

// The check itself must use nothing that it checks for.
#define MILLSTREAM_ANY_PROCESSOR gnu::target("arch=x86-64")

namespace {

[[MILLSTREAM_ANY_PROCESSOR]] void expect_extension(const char* name, bool is_present) {
  if (is_present) return;
  std::fprintf(stderr,
               "this build of Millstream needs a processor with %s\n"
               "hint: build it on this machine, or with the preset 'portable', which needs only AVX2\n",
               name);
  std::_Exit(1);
}

/// The other libraries depend on this one, so this runs before any of their code.
[[gnu::constructor(101), MILLSTREAM_ANY_PROCESSOR]] void expect_processor_of_the_build() {
  __builtin_cpu_init();
#define MILLSTREAM_EXPECT(name) expect_extension(name, __builtin_cpu_supports(name))
#ifdef __SSE4_2__
  MILLSTREAM_EXPECT("sse4.2");
#endif
#ifdef __AVX2__
  MILLSTREAM_EXPECT("avx2");
#endif
#ifdef __FMA__
  MILLSTREAM_EXPECT("fma");
#endif
#ifdef __BMI2__
  MILLSTREAM_EXPECT("bmi2");
#endif
#ifdef __AVX512VL__
  MILLSTREAM_EXPECT("avx512vl");
#endif
#ifdef __AVX512VBMI2__
  MILLSTREAM_EXPECT("avx512vbmi2");
#endif
#ifdef __AVX512VNNI__
  MILLSTREAM_EXPECT("avx512vnni");
#endif
#ifdef __GFNI__
  MILLSTREAM_EXPECT("gfni");
#endif
}

}  // namespace
