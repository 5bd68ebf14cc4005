#include "opencl/tag.hpp"

#include "opencl/scanned.hpp"
#include "support/catch.hpp"

using devprint::test::scanned;

TEST_CASE("tags are found anywhere in the text") {
  CHECK(scanned("a\x1eM0.0;b\x1eMff.10;\x1eM1.2;c\n") == "a[0 0]b[255 16][1 2]c\n");
  CHECK(scanned("\x1e\x1eMffffffff.ffff;") == "\x1e[4294967295 65535]");
}

TEST_CASE("what only resembles a tag is text") {
  const std::string text = GENERATE("\x1e", "\x1eN0.0;", "\x1eM.0;", "\x1eM0;0;", "\x1eM0.0.",
                                    "\x1eM%x.%x;", "\x1eM-1.0;", "\x1eM0.10000;", "\x1eM1.2");
  CHECK(scanned(text) == text);
}

TEST_CASE("a tag that a full buffer has cut short is dropped, down to its first byte") {
  using devprint::opencl::without_cut_tag;
  CHECK(without_cut_tag(GENERATE("a", "a\x1e", "a\x1eM", "a\x1eMN", "a\x1eMN1."), "\x1eMN") == "a");
  CHECK(without_cut_tag("a\x1eX", "\x1eMN") == "a\x1eX");
}

TEST_CASE("a marker depends on its seed and on nothing else") {
  using devprint::opencl::make_marker;
  // Stored binaries hold it, so it must not change. XXH3 of no bytes is 0x2d06800538d394c2.
  CHECK(make_marker("") ==
        "\x1e"
        "YyRH");
  CHECK(make_marker("a") != make_marker("b"));
}
