file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(millstream ${sources})
target_include_directories(millstream PRIVATE .)
add_dependencies(millstream millstream_modules)
target_compile_definitions(millstream PRIVATE MILLSTREAM_VERSION="${PROJECT_VERSION}"
                           MILLSTREAM_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
target_link_libraries(millstream PRIVATE millstream::tasks CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json TBB::tbb
                      external::toml)
target_compile_definitions(millstream PRIVATE TOML_HEADER_ONLY=0)
# Nothing here is hot, and the flag parser takes long to compile and to optimise.
target_compile_options(millstream PRIVATE -O1)
set_target_properties(millstream PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(millstream PROPERTIES INSTALL_RPATH "$ORIGIN/${to_libraries}")
install(TARGETS millstream)
