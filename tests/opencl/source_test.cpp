#include "opencl/rewrite/source.hpp"

#include "support/catch.hpp"

using namespace devprint::opencl;

TEST_CASE("printf in comments, literals and other names is not a call") {
  const char* source =
      GENERATE(R"(// printf("a");)", "// a \\\r\n printf(\"a\");", R"(/* printf("a"); */)",
               R"(f("\" printf(a"))", R"(f('"', "printf(", '"');)", R"(my_printf("a");)",
               "#pragma OPENCL EXTENSION cl_amd_printf : enable",
               "int printf(__constant char*, ...);", "#define printf(...)", R"(/* printf("a");)");
  CAPTURE(source);
  CHECK_FALSE(survey_source(source, "").prints);
}

TEST_CASE("calls that end their lines need no tags") {
  const char* source = GENERATE(R"(printf("a\n");)", R"(printf("a" FORMAT(1, 2) "\n", f(1, "b"));)",
                                R"(printf(x ? "a\n" : "b\n");)", R"(printf /* */ ("\\\n");)",
                                "#define LOG(f, ...) \\\r\n printf(f \"\\n\", __VA_ARGS__)");
  CAPTURE(source);
  const survey found = survey_source(source, "");
  CHECK(found.prints);
  CHECK_FALSE(found.leaves_lines_open);
}

TEST_CASE("calls that may leave a line open need tags") {
  const char* source = GENERATE(R"(printf("a");)", R"(printf("\\n");)", R"(printf("\n%s", "\n");)",
                                R"(printf("\n"); printf("n");)", "#define LOG printf",
                                "\xEF\xBB\xBF#define P printf", "#define F \"a\"\nprintf(F);",
                                "#define S(x) printf(#x)");
  CAPTURE(source);
  const survey found = survey_source(source, "");
  CHECK(found.leaves_lines_open);
  CHECK(found.obstacle.empty());
}

TEST_CASE("a format that is not a literal is an obstacle") {
  const char* source = GENERATE("printf(f);", "printf(f[1]);", R"(printf(x ? "a" : "b\n");)");
  CAPTURE(source);
  const survey found = survey_source(source, "");
  CHECK(found.leaves_lines_open);
  CHECK_FALSE(found.obstacle.empty());
}

TEST_CASE("a way around the printf macro is an obstacle") {
  const std::vector<header> headers = {{"own.h", "#define printf(f) printf(f)"}};
  const char* source = GENERATE("#undef printf\nprintf(\"a\");", R"((printf)("a");)",
                                "#include <own.h>\nprintf(\"a\");");
  CAPTURE(source);
  CHECK_FALSE(survey_source(source, "", headers).obstacle.empty());
}

TEST_CASE("redefining or declaring printf is no obstacle") {
  const char* source = GENERATE("#undef printf\n\n#define printf(f) printf(f)\nprintf(\"a\");",
                                R"(int (printf)(__constant char*, ...); printf("a");)");
  CAPTURE(source);
  CHECK(survey_source(source, "").obstacle.empty());
}

TEST_CASE("macros from the build options count") {
  CHECK(survey_source("LOG(\"a\");", "-w -DLOG=printf").leaves_lines_open);
  CHECK(survey_source("printf(F);", "-D F=x").obstacle.empty());
}

TEST_CASE("headers that include each other are read once") {
  const std::vector<header> headers = {{"a.h", "#include <b.h>"},
                                       {"b.h", "#include \"a.h\"\nprintf(\"b\");"}};
  CHECK(read_includes("#include \"a.h\"\n#include <absent.h>", "", headers).texts.size() == 2);
  CHECK(survey_source("#include \"a.h\"", "", headers).leaves_lines_open);
}

TEST_CASE("a header that cannot be read may print") {
  CHECK(survey_source("#include NAME", "").prints);
  CHECK(survey_source("#include <absent.h>", "").prints);
}

TEST_CASE("option values may be joined, separate or quoted") {
  CHECK(option_values(R"(-Ia -w -I b  -I"c d" -I "e f" x-Iy -I)", "-I") ==
        std::vector<std::string>{"a", "b", "c d", "e f"});
}

TEST_CASE("each element of a vector counts as a value") {
  CHECK(survey_source(R"(printf("%d %% %5.2v16hlf" "%s"); printf("%d");)", "").sizes.most_values ==
        18);
}

TEST_CASE("a vector's width comes from its conversion") {
  const auto [format, bytes] = GENERATE(table<std::string, size_t>({{"%d v4", 0},
                                                                    {"%v16hhx", 16},
                                                                    {"%5v8hd %v2hd", 16},
                                                                    {"%.2v8hlf", 32},
                                                                    {"%v3lu", 24},
                                                                    {R"(%v" N "hlf)", 128}}));
  CHECK(survey_source("printf(\"" + format + "\");", "").sizes.widest_vector == bytes);
}

TEST_CASE("a call's length allows for any string that it could print") {
  const auto [source, bytes] = GENERATE(table<std::string, size_t>({
      {R"(printf("abc");)", 4 + 8},
      {R"(printf("%d" PAD "%v2hld", a, b);)", 9 + 3 * 8 + 8},
      {R"(printf("%s", "abc");)", 3 + 8 + (4 + 8)},
      {R"(__constant char a[] = "abc" "def"; LOG("%5s%s", a, "g");)", 6 + 2 * 8 + 2 * (7 + 8)},
      {"#define NAME \"abcdef\"\nprintf(\"%s\", NAME);", 3 + 8 + (7 + 8)},
      {R"(printf("%s", "a"); printf("a format, which no call prints as a string");)", 43 + 8},
      {R"(printf("%d%%s", f("a string that nothing prints"));)", 6 + 8 + 8},
  }));
  CHECK(survey_source(source, "").sizes.longest_call() == bytes);
}
