// The tests that need servers are in python/tests/test_remote*.py.

#include "remote/addresses.hpp"

#include <gmock/gmock.h>

#include "millstream/pipeline/detail/urls.hpp"
#include "millstream/pipeline/error.hpp"

namespace {

using millstream::RunFault;
using namespace millstream::detail;
using namespace millstream::remote;

TEST(Addresses, OfBuckets) {
  const auto url = [](const char* path, const char* endpoint, const char* region, bool as_host) {
    return S3Path(path).bucket_url(endpoint, region, as_host);
  };
  EXPECT_EQ(url("s3://photos/a/b", "", "eu-west-1", true), "https://photos.s3.eu-west-1.amazonaws.com");
  EXPECT_EQ(url("s3://my.photos", "", "us-east-1", true), "https://s3.us-east-1.amazonaws.com/my.photos");
  EXPECT_EQ(url("s3://photos", "", "cn-north-1", true), "https://photos.s3.cn-north-1.amazonaws.com.cn");
  EXPECT_EQ(url("s3://photos", "https://s3.amazonaws.com/", "eu-west-1", true),
            "https://photos.s3.eu-west-1.amazonaws.com");
  EXPECT_EQ(url("s3://photos", "http://store:9000/", "r", false), "http://store:9000/photos");
  EXPECT_EQ(url("s3://photos", "https://store", "r", true), "https://photos.store");
  EXPECT_EQ(S3Path("s3://photos/a//b ?#%").key, "a//b ?#%");

  EXPECT_THROW(url("s3://photos", "", "other.example/", true), RunFault);
  for (const char* path : {"s3://", "s3:///a", "s3://a@b/c", "s3://a#/b", "s3://../a"})
    EXPECT_THROW(url(path, "", "r", true), RunFault) << path;
}

TEST(Addresses, OfTheHub) {
  EXPECT_EQ(HubPath("hf://datasets/o/n/data/a b+#.parquet").file_url(""),
            "https://huggingface.co/datasets/o/n/resolve/main/data/a%20b%2B%23.parquet");
  EXPECT_EQ(HubPath("hf://datasets/o/n@v1/a/b/").listing_url(""),
            "https://huggingface.co/api/datasets/o/n/tree/v1/a%2Fb");
  EXPECT_EQ(HubPath("hf://datasets/o/n").listing_url("http://hub/"), "http://hub/api/datasets/o/n/tree/main");
  for (const char* path :
       {"hf://datasets/o/n@refs/convert/parquet/a", "hf://datasets/o/n@refs%2Fconvert%2Fparquet/a"})
    EXPECT_EQ(HubPath(path).file_url("http://hub"),
              "http://hub/datasets/o/n/resolve/refs%2Fconvert%2Fparquet/a");
  for (const char* path : {"hf://o/n/a", "hf://datasets/o", "hf://datasets/o/n@/a", "hf://datasets/../n/a"})
    EXPECT_THROW(HubPath(path).file_url(""), RunFault) << path;
}

TEST(Addresses, OnTheWeb) {
  EXPECT_EQ(web_url("http://h/é b+=%20.tar?a=%2F&b"), "http://h/%C3%A9%20b+=%20.tar?a=%2F&b");
  EXPECT_EQ(origin_of("https://me:p@ss@Host:8/a@b?c"), "https://host:8");
  EXPECT_EQ(origin_of("http://host?a@b"), "http://host");
  EXPECT_EQ(path_in("http://h/in?sig=a/b", "x/1#?% .png"), "http://h/in/x/1%23%3F%25%20.png?sig=a/b");
  EXPECT_EQ(path_in("s3://b/in/", "1#?.png"), "s3://b/in/1#?.png");
  EXPECT_EQ(file_name("http://h/in/a%20b%.tar?sig=a/b"), "a b%.tar");
  EXPECT_EQ(file_name("in/a%20b?.tar"), "a%20b?.tar");
}

TEST(Secrets, AreLeftOutOfAnyText) {
  for (const auto& [text, shown] : std::initializer_list<std::pair<const char*, const char*>>{
           {"https://h/a.tar?sig=x&b=y", "https://h/a.tar?..."},
           {"https://me:p@ss@h:8/a@b", "https://...@h:8/a@b"},
           {"http:/h/a?x, https:/me:p@h/b?y", "http:/h/a?..., https:/...@h/b?..."},
           {"s3://key:ab/cd@bucket/a", "s3://...@bucket/a"},
           {"http://h/a b.tar?s=x: cut short", "http://h/a b.tar?...: cut short"},
           {"http://h/a?name=my file.tar&s=x", "http://h/a?..."},
           {"'http://h/a?x' and 'HTTP://h/b?y'", "'http://h/a?...' and 'HTTP://h/b?...'"},
           {"http://h/a, http://h/b?y", "http://h/a, http://h/b?..."}}) {
    EXPECT_EQ(without_secrets(text), shown);
    EXPECT_EQ(without_secrets(shown), shown);
  }
  for (const char* text : {"a?b@c", "s3://b/a?.tar", "hf://datasets/o/n@v1/a", "http://h:80/a@b: why? who"})
    EXPECT_EQ(without_secrets(text), text);

  const millstream::Error error({"http://h/a?x", 3}, "stage", "http://h/b?x: bad", "see http://h/c?x");
  EXPECT_STREQ(error.what(), "http://h/a?...:3: stage: http://h/b?...: bad");
  EXPECT_EQ(error.file() + error.cause() + error.hint(),
            "http://h/a?...http://h/b?...: badsee http://h/c?...");
}

}  // namespace
