# It has the driver's name, so that the driver module asks for no other.
add_library(stand_in SHARED cublas.cpp cudnn.cpp device.cpp driver.cpp runtime.cpp)
set_target_properties(stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(stand_in PRIVATE ${PROJECT_SOURCE_DIR}/model/src)
target_include_directories(stand_in SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(stand_in PRIVATE external::cudnn)
if(TARGET millstream_nccl)
  target_sources(stand_in PRIVATE nccl.cpp)
  target_compile_definitions(tools_tests PRIVATE STAND_IN_HAS_NCCL)
endif()
if(TARGET millstream_mpi)
  target_link_libraries(stand_in PRIVATE MPI::MPI_CXX)
  set_source_files_properties(nccl.cpp PROPERTIES COMPILE_DEFINITIONS STAND_IN_HAS_MPI)
endif()

target_compile_definitions(tools_tests PRIVATE STAND_IN="$<TARGET_FILE:stand_in>")
add_dependencies(tools_tests stand_in)

foreach(late none default others all)
  add_test(NAME stand_in/late_${late} COMMAND gpu_tests)
  set_tests_properties(stand_in/late_${late} PROPERTIES
                       ENVIRONMENT "LD_PRELOAD=$<TARGET_FILE:stand_in>;STAND_IN_LATE=${late}"
                       FAIL_REGULAR_EXPRESSION SKIPPED)
endforeach()

# The test, which passes above, must fail on a GPU with this flaw.
function(stand_in_flaw test late flaw)
  add_test(NAME stand_in/flawed/${test} COMMAND gpu_tests --gtest_filter=*${test})
  set_tests_properties(stand_in/flawed/${test} PROPERTIES
                       ENVIRONMENT "LD_PRELOAD=$<TARGET_FILE:stand_in>;STAND_IN_LATE=${late};STAND_IN_FLAW=${flaw}"
                       PASS_REGULAR_EXPRESSION " 1 FAILED TEST")
endfunction()

stand_in_flaw(TheConsumerWaitsForTheCopyOfABatch others default_for_stream)
stand_in_flaw(ACopyWaitsForTheLastWorkOnItsBuffer default other_for_stream)
stand_in_flaw(CollationWaitsForTheLastCopyFromItsBuffer all host_for_other)
stand_in_flaw(AnUploadWaitsForTheLastCopyFromItsBuffer default host_for_default)
stand_in_flaw(ALargeUploadWaitsForItsOwnCopy default host_for_default)
stand_in_flaw(ReadingTheLossesWaitsForTheirCopy default host_for_default)
stand_in_flaw(FreeingDeviceMemoryWaitsForItsWork default host_for_all)
stand_in_flaw(FreeingPinnedMemoryWaitsForItsWork default host_for_all)
foreach(model mlp ocr ctr gnr)
  stand_in_flaw(MovesTheWeightsAsTheCpuDoes/${model} none tf32)
endforeach()
