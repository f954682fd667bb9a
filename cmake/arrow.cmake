# Debian has no Apache Arrow. Apache's wheel pyarrow carries its C++ libraries and headers, and tools/arrow
# fetches that. Defines external::arrow if it is found.
set(arrow_major 27)

if(MILLSTREAM_PARQUET AND NOT MILLSTREAM_FUZZ)
  if(NOT SKBUILD)
    set(arrow_hints ${PROJECT_SOURCE_DIR}/build/arrow/pyarrow)
  endif()
  if(MILLSTREAM_PYTHON)
    execute_process(
      COMMAND ${Python_EXECUTABLE} -c "import importlib.util as u; print(*u.find_spec('pyarrow').submodule_search_locations)"
      OUTPUT_VARIABLE beside_python OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    list(APPEND arrow_hints ${beside_python})
  endif()
  # pip builds each time in a new temporary environment.
  if(NOT EXISTS "${MILLSTREAM_ARROW_DIR}/libparquet.so.${arrow_major}00")
    unset(MILLSTREAM_ARROW_DIR CACHE)
  endif()
  find_path(MILLSTREAM_ARROW_DIR libparquet.so.${arrow_major}00 HINTS ${arrow_hints} NO_DEFAULT_PATH
            DOC "The folder of the package pyarrow ${arrow_major}")
endif()

if(MILLSTREAM_PARQUET AND MILLSTREAM_ARROW_DIR)
  set(arrow_libraries ${MILLSTREAM_ARROW_DIR}/libparquet.so.${arrow_major}00
                      ${MILLSTREAM_ARROW_DIR}/libarrow.so.${arrow_major}00)
  add_library(external::arrow INTERFACE IMPORTED)
  target_include_directories(external::arrow INTERFACE ${MILLSTREAM_ARROW_DIR}/include)
  target_link_libraries(external::arrow INTERFACE ${arrow_libraries})
elseif(MILLSTREAM_PARQUET AND MILLSTREAM_TESTS)
  message(FATAL_ERROR "The tests need Apache Arrow. Run tools/arrow, or give -DMILLSTREAM_PARQUET=OFF.")
elseif(MILLSTREAM_PARQUET)
  message(STATUS "Apache Arrow was not found, so C++ and the command will not read Parquet. tools/arrow fetches it.")
endif()
