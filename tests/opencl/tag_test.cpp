#include "opencl/tag.hpp"

#include "opencl/scanned.hpp"
#include "support/catch.hpp"

using devprint::test::scanned;

TEST_CASE("tags are found wherever the stream is cut") {
  const size_t piece = GENERATE(1U, 2U, 3U, 5U, 100U);
  CHECK(scanned("a\x1eM0.0;b\x1eMff.10;\x1eM1.2;c\n", piece) == "a[0 0]b[255 16][1 2]c\n");
  CHECK(scanned("\x1e\x1eM100000002.ffff;", piece) == "\x1e[4294967298 65535]");
  CHECK(scanned("\x1eM1.2:f00000003;a", piece) == "[1 2]a");
}

TEST_CASE("what only resembles a tag is text") {
  const size_t piece = GENERATE(1U, 100U);
  const std::string text = GENERATE("\x1e", "\x1eN0.0;", "\x1eM.0;", "\x1eM0;0;", "\x1eM0.0.",
                                    "\x1eM%x.%x;", "\x1eM-1.0;", "\x1eM0.10000;");
  CHECK(scanned(text, piece) == text);
}

TEST_CASE("a tag that a full buffer has cut short is dropped") {
  CHECK(scanned(GENERATE("a\x1eM", "a\x1eM1", "a\x1eM1.", "a\x1eM1.2"), 100) == "a");
}

TEST_CASE("a marker depends on its seed and on nothing else") {
  using devprint::opencl::make_marker;
  CHECK(make_marker("a") == make_marker("a"));
  CHECK(make_marker("a") != make_marker("b"));
}
