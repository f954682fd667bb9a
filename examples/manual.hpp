#pragma once

// What the manual's short samples take for granted.

#include <fstream>
#include <iostream>
#include <map>
#include <millstream/datasets.hpp>
#include <millstream/model/layers.hpp>
#include <millstream/trainer/trainer.hpp>

namespace ms = millstream;

extern const ms::Reader<ms::File> files;
extern const ms::Reader<ms::Example<ms::File, std::string>> words;
extern const ms::Reader<ms::Batch> batches;
extern const ms::Batch batch;
extern const ms::ResizeOptions size;
extern const int my_rank;
extern const int world_size;
extern const ms::Run<ms::Batch> run;

void step(const ms::Batch& batch);
