include(${CMAKE_CURRENT_LIST_DIR}/millstream-targets.cmake)

foreach(component IN LISTS millstream_FIND_COMPONENTS)
  if(TARGET millstream::${component})
    set(millstream_${component}_FOUND TRUE)
  elseif(millstream_FIND_REQUIRED_${component})
    set(millstream_FOUND FALSE)
    set(millstream_NOT_FOUND_MESSAGE
        "There is no component '${component}', only pipeline, readers, datasets, model, trainer, tasks and command.")
  endif()
endforeach()
