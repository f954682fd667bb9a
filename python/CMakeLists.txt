execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind 3 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(millstream_python NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(millstream_python PRIVATE millstream::tasks fmt::fmt)
target_compile_definitions(millstream_python PRIVATE MILLSTREAM_VERSION="${PROJECT_VERSION}")
add_dependencies(millstream_python millstream_modules)
# nanobind's own sources are neither ours to warn about nor to lint.
target_compile_options(nanobind-static PRIVATE -w)
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD_BATCH_SIZE 0)

set(package ${CMAKE_CURRENT_BINARY_DIR}/millstream)
set_target_properties(millstream_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
                      INSTALL_RPATH "$ORIGIN/${CMAKE_INSTALL_LIBDIR}")

if(SKBUILD)
  # The prefix is the package's folder.
  install(TARGETS millstream_python DESTINATION .)
  install(FILES ${dejavu_DIR}/DejaVuSans.ttf ${dejavu_DIR}/DejaVuSerif.ttf ${dejavu_DIR}/DejaVuSansMono.ttf
          DESTINATION share/millstream/fonts)
  return()
endif()

# With these links, PYTHONPATH can name this folder of the build.
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/millstream millstream/*)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/millstream/${entry} ${package}/${entry} SYMBOLIC)
endforeach()

if(MILLSTREAM_TESTS)
  add_subdirectory(tests)
endif()
