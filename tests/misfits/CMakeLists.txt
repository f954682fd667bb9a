# The compiler's first error must come within 15 lines, and say this.
function(misfit name message)
  add_test(NAME misfits/${name}
           COMMAND sh -c [["$@" 2>&1 | head -15 | grep -m1 -A5 error:]] sh
                   ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -DMISFIT_${name}
                   -I${PROJECT_SOURCE_DIR}/pipeline/include -I${PROJECT_SOURCE_DIR}/readers/include
                   ${CMAKE_CURRENT_SOURCE_DIR}/misfits.cpp)
  set_tests_properties(misfits/${name} PROPERTIES PASS_REGULAR_EXPRESSION "^[^\n]*${message}")
endfunction()

misfit(resize_before_decoding "resize: .*after decode_image")
misfit(crop_after_batch "random_resized_crop: .*before normalize or batch")
misfit(flip_after_normalize "random_flip: .*before normalize")
misfit(normalize_before_decoding "normalize: .*after decode_image")
misfit(augment_before_decoding "ImageTransform: .*after decode_image")
misfit(decode_a_string "decode_image: it needs a File")
misfit(batch_of_files "batch: files must be decoded")
misfit(batch_twice "batch: the reader gives batches already")
misfit(prefetch_before_batch "prefetch: .*after batch")
misfit(encode_a_number "encode_label: .*label is a std::string")
misfit(pack_files "pack_tokens: the samples must be records")
misfit(map_of_a_part "map: the function must take the reader.s whole sample")
misfit(map_without_a_result "map: the function must return the new sample")
misfit(filter_of_a_part "filter: the function must take the reader.s sample")
misfit(function_without_map "a function of a sample goes in map")
misfit(stage_without_parentheses "a stage needs its parentheses")
misfit(source_as_a_stage "a source must start a chain")
misfit(loop_without_open "loop over reader.open")
