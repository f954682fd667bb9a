// A chain of photos behind a C interface, so that resnet.py can take its batches through DLPack.

#include "millstream/readers.hpp"

namespace ms = millstream;

struct PhotoFeed {
  ms::Run<ms::Batch> run;
};

extern "C" {

/// Endless batches on the first GPU, for its default stream.
PhotoFeed* photo_feed_open(const char* folder, int batch_size, int threads) {
  const auto batches = ms::class_folders(folder) | ms::shuffle() | ms::repeat() | ms::decode_image() |
                       ms::random_resized_crop({.width = 224, .height = 224}) | ms::random_flip() |
                       ms::batch(batch_size) | ms::prefetch(ms::Device::cuda());
  return new PhotoFeed{batches.open({.threads = threads})};
}

void photo_feed_advance(PhotoFeed* feed) { ++feed->run.begin(); }

DLManagedTensor* photo_feed_column(PhotoFeed* feed, const char* name) {
  return ms::to_dlpack((*feed->run.begin())[name]);
}

void photo_feed_close(PhotoFeed* feed) { delete feed; }
}
