// A stand-in for the driver's libnvidia-ptxjitcompiler.so.1, which runs the toolkit's ptxas.
//
//   SIMULATED_COMPILER_LOG  a file to which each compilation adds its options
#include <unistd.h>

#include <cstdlib>
#include <span>

#include "support/read_file.hpp"

// NOLINTBEGIN(readability-identifier-naming,concurrency-mt-unsafe,bugprone-command-processor)
#pragma GCC visibility push(default)
extern "C" {

// `code` is first the PTX, and then the cubin.
int nvPTXCompilerCreate(std::string** code, size_t size, const char* ptx) {
  *code = new std::string(ptx, size);
  return 0;
}

int nvPTXCompilerCompile(std::string* code, int count, const char* const* options) {
  std::string words;
  for (const char* each : std::span(options, static_cast<size_t>(count))) (words += each) += ' ';
  if (const char* log = std::getenv("SIMULATED_COMPILER_LOG"))
    std::ofstream(log, std::ios::app) << words << '\n';

  const std::string path =
      std::filesystem::temp_directory_path() / ("devprint-jit-" + std::to_string(gettid()));
  std::ofstream(path) << *code;
  const std::string command =
      "LD_PRELOAD= '" DEVPRINT_PTXAS "' " + words + "'" + path + "' -o '" + path + "' 2>/dev/null";
  const int status = std::system(command.c_str());
  *code = devprint::read_file(path);
  std::filesystem::remove(path);
  return status != 0 ? 3 : 0;
}

int nvPTXCompilerGetCompiledProgramSize(const std::string* code, size_t* size) {
  *size = code->size();
  return 0;
}

int nvPTXCompilerGetCompiledProgram(const std::string* code, char* cubin) {
  code->copy(cubin, code->size());
  return 0;
}

int nvPTXCompilerGetInfoLogSize(const std::string* /*code*/, size_t* size) {
  *size = 0;
  return 0;
}

int nvPTXCompilerGetInfoLog(const std::string* /*code*/, char* log) {
  *log = '\0';
  return 0;
}

int nvPTXCompilerDestroy(std::string** code) {
  delete *code;
  return 0;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming,concurrency-mt-unsafe,bugprone-command-processor)
