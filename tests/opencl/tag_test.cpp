#include "opencl/tag.hpp"

#include "opencl/scanned.hpp"
#include "support/catch.hpp"

using devprint::test::scanned;

TEST_CASE("tags are found wherever the stream is cut") {
  const size_t piece = GENERATE(1U, 2U, 3U, 5U, 100U);
  CHECK(scanned("a\x1eM0.0;b\x1eMff.10;\x1eM1.2;c\n", piece) == "a[0 0]b[255 16][1 2]c\n");
  CHECK(scanned("\x1e\x1eMffffffff.ffff;", piece) == "\x1e[4294967295 65535]");
  CHECK(scanned("\x1eM:00000009000000010020000f00000003a", piece) == "[1 2]a");
}

TEST_CASE("a GPU's tag has a launch and a serial number") {
  const auto match = devprint::opencl::match_tag("M:00000009000000013ffabcde00000003f", "M");
  CHECK(match.size == 34);
  CHECK(match.value.launch == 9);
  CHECK(match.value.item == 1023);
  CHECK(match.value.serial == 0xabcde00000003);
}

TEST_CASE("what only resembles a tag is text") {
  const size_t piece = GENERATE(1U, 100U);
  const std::string text = GENERATE("\x1e", "\x1eN0.0;", "\x1eM.0;", "\x1eM0;0;", "\x1eM0.0.",
                                    "\x1eM%x.%x;", "\x1eM-1.0;", "\x1eM0.10000;", "\x1eM:0123;");
  CHECK(scanned(text, piece) == text);
}

TEST_CASE("a tag that a full buffer has cut short is dropped") {
  CHECK(scanned(GENERATE("a\x1eM", "a\x1eM1", "a\x1eM1.", "a\x1eM1.2"), 100) == "a");
}

TEST_CASE("at the end of a full buffer, so is the start of a marker") {
  using devprint::opencl::without_cut_tag;
  CHECK(without_cut_tag(GENERATE("a", "a\x1e", "a\x1eM", "a\x1e\x1e\x1e", "a\x1eMN1."), "\x1eMN") ==
        "a");
  CHECK(without_cut_tag("a\x1eX", "\x1eMN") == "a\x1eX");
}

TEST_CASE("a marker depends on its seed and on nothing else") {
  using devprint::opencl::make_marker;
  CHECK(make_marker("a") == make_marker("a"));
  CHECK(make_marker("a") != make_marker("b"));
}
