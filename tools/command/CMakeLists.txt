# The command is a library with a thin main, so that another program can give it more models.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
millstream_library(command
  SOURCES ${sources}
  USES millstream::tasks
  PRIVATE CLI11::CLI11 TBB::tbb tomlplusplus::tomlplusplus external::onnx external::protobuf)
target_include_directories(millstream_command PRIVATE .)
target_compile_definitions(millstream_command PRIVATE ONNX_ML=1 ONNX_NAMESPACE=onnx
                           MILLSTREAM_VERSION="${PROJECT_VERSION}"
                           MILLSTREAM_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
# Nothing here is hot, and the flag parser takes long to compile and to optimise.
target_compile_options(millstream_command PRIVATE -O1)
set_target_properties(millstream_command PROPERTIES UNITY_BUILD_BATCH_SIZE 0 VISIBILITY_INLINES_HIDDEN ON)

add_executable(millstream main.cpp)
target_link_libraries(millstream PRIVATE millstream::command)
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(millstream PROPERTIES INSTALL_RPATH "$ORIGIN/${to_libraries}")
install(TARGETS millstream)
