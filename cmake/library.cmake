include(GNUInstallDirs)

# A fork waits for static variables that are being initialised: see pipeline/src/machine/fork.cpp.
set(fork_safe_statics LINKER:--wrap=__cxa_guard_acquire,--wrap=__cxa_guard_release,--wrap=__cxa_guard_abort)

# The source files that lie directly in each of the given folders under src/.
function(millstream_sources variable)
  list(TRANSFORM ARGN REPLACE ".+" "src/\\0/*.cpp" OUTPUT_VARIABLE patterns)
  if(patterns)
    file(GLOB found CONFIGURE_DEPENDS ${patterns})
  endif()
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# Makes the current folder the shared library millstream::<name>, from the FOLDERS under its src/.
# USES lists our own libraries, which its users get too; PRIVATE lists third parties, which they do not.
function(millstream_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;SOURCES;USES;PRIVATE")
  set(target millstream_${name})
  millstream_sources(sources ${arg_FOLDERS})
  add_library(${target} SHARED ${sources} ${arg_SOURCES})
  add_library(millstream::${name} ALIAS ${target})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE src)
  target_link_libraries(${target} PUBLIC ${arg_USES} PRIVATE fmt::fmt ${arg_PRIVATE})
  target_link_options(${target} PRIVATE LINKER:--as-needed ${fork_safe_statics}
    LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)

  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} INSTALL_RPATH "$ORIGIN")
  install(TARGETS ${target} EXPORT millstream INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY include/ TYPE INCLUDE)
endfunction()

# A private module, which is loaded on first use. Nothing links it, so programs depend on millstream_modules.
function(millstream_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PRIVATE")
  set(target millstream_${name})
  add_library(${target} MODULE ${arg_SOURCES})
  target_include_directories(${target} PRIVATE src)
  target_link_libraries(${target} PRIVATE millstream::pipeline fmt::fmt ${arg_PRIVATE})
  target_link_options(${target} PRIVATE ${fork_safe_statics})
  add_dependencies(millstream_modules ${target})

  # NVIDIA's and MPI's libraries often lie outside the system's folders.
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endfunction()

add_custom_target(millstream_modules)
