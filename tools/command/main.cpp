#include "millstream/command/program.hpp"

int main(int argc, char** argv) {
  return millstream::command::run_program(argc, argv, millstream::command::standard_models());
}
