# They run for a moment, and would take several times as long to optimise.
add_cxx_options(-O0)

include(manual.cmake)

add_executable(example_train_and_read train_and_read.cpp)
target_link_libraries(example_train_and_read PRIVATE millstream::tasks)
# tools_tests runs these two.
add_executable(example_predict_digit predict_digit.cpp)
target_link_libraries(example_predict_digit PRIVATE millstream::tasks)
add_executable(example_own_model own_model.cpp)
target_link_libraries(example_own_model PRIVATE millstream::command)

foreach(name own_stage own_sample own_storage)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE millstream::readers)
  add_test(NAME examples/${name} COMMAND example_${name})
endforeach()
set_tests_properties(examples/own_stage PROPERTIES PASS_REGULAR_EXPRESSION "^a to of the mill \na by wheel stream \n$")
set_tests_properties(examples/own_sample PROPERTIES PASS_REGULAR_EXPRESSION "words .2, 3.*words .1, 6.*resumed with 2 batches")
set_tests_properties(examples/own_storage PROPERTIES PASS_REGULAR_EXPRESSION "^one\ntwo\n$")

# These read words/labels.txt, which is rendered for them.
add_test(NAME examples/clean COMMAND ${CMAKE_COMMAND} -E rm -rf words)
add_test(NAME examples/synth COMMAND millstream synth --out words --count 100)
set_tests_properties(examples/clean examples/synth PROPERTIES FIXTURES_SETUP words)
set_tests_properties(examples/synth PROPERTIES DEPENDS examples/clean)

add_test(NAME examples/readme COMMAND example_readme)
add_test(NAME examples/guide COMMAND example_cpp)
add_test(NAME examples/train_and_read COMMAND example_train_and_read)
set_tests_properties(examples/readme examples/guide examples/train_and_read PROPERTIES FIXTURES_REQUIRED words)
set_tests_properties(examples/readme PROPERTIES PASS_REGULAR_EXPRESSION "^.64, 46, 173, 1.\n.36, 46, 173, 1.\n$")
set_tests_properties(examples/guide PROPERTIES PASS_REGULAR_EXPRESSION "thread:\n.40, 24, 96, 1. [0-9]+\n.20, 24, 96, 1. ")
set_tests_properties(examples/train_and_read PROPERTIES PASS_REGULAR_EXPRESSION "pass 1: cost [0-9.]+\n.* reads as '")

if(MILLSTREAM_HAS_CUDA)
  add_executable(example_own_kernel own_kernel.cu)
  target_link_libraries(example_own_kernel PRIVATE millstream::pipeline)
  # Any GPU compiles this PTX when it first runs it.
  set_target_properties(example_own_kernel PROPERTIES CUDA_ARCHITECTURES 75-virtual)
  add_dependencies(example_own_kernel millstream_modules)
  add_test(NAME examples/own_kernel COMMAND example_own_kernel)
  set_tests_properties(examples/own_kernel PROPERTIES SKIP_RETURN_CODE 77)
endif()

# It is not linted, since libtorch's headers alone would take minutes.
find_package(Torch QUIET)
if(Torch_FOUND)
  add_executable(example_libtorch_training libtorch_training.cpp)
  target_link_libraries(example_libtorch_training PRIVATE millstream::readers ${TORCH_LIBRARIES})
  set_target_properties(example_libtorch_training PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME examples/libtorch_training
           COMMAND example_libtorch_training /usr/share/fonts/truetype/dejavu/DejaVuSans.ttf)
endif()
