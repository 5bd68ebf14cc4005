// An OpenCL program that does what its arguments say, such as
//
//   host source a.cl build kernel k launch 256 64 finish say done
//
// Every kernel takes one buffer, which begins with the strings of an assertion.
#include <unistd.h>

#include <CL/opencl.hpp>
#include <chrono>
#include <deque>
#include <fstream>
#include <future>
#include <iostream>
#include <map>
#include <sstream>
#include <thread>

#include "opencl/chipstar_cache.hpp"
#include "support/read_file.hpp"

namespace {

using devprint::read_file;
using namespace std::string_literals;

// Past stdio, so that it shows what had been written before it.
void say(const std::string& text) {
  if (write(STDOUT_FILENO, text.data(), text.size()) < 0) throw std::runtime_error("write");
}

void check(cl_int status) {
  if (status != CL_SUCCESS) throw cl::Error(status, "a call");
}

// "4" or "4x2x2".
cl::NDRange range_of(const std::string& text) {
  std::array<size_t, 3> size = {1, 1, 1};
  char by = 0;
  std::istringstream(text) >> size[0] >> by >> size[1] >> by >> size[2];
  return by == 0 ? cl::NDRange(size[0]) : cl::NDRange(size[0], size[1], size[2]);
}

class host {
 public:
  explicit host(std::deque<std::string> words) : words_(std::move(words)) {}

  void run() {
    while (!words_.empty()) {
      const std::string step = next();
      if (!(load(step) || build(step) || launch(step) || wait(step) || other(step)))
        throw std::invalid_argument(step);
    }
  }

 private:
  std::string next() {
    std::string word = words_.at(0);
    words_.pop_front();
    return word;
  }

  cl::Program& program() { return programs_.at(programs_.size() - 1); }

  bool load(const std::string& step) {
    if (step == "source") {  // in two strings, as the API allows
      const std::string text = read_file(next());
      programs_.emplace_back(
          context_, std::vector{text.substr(0, text.size() / 2), text.substr(text.size() / 2)});
    } else if (step == "spirv") {
      const std::string bytes = read_file(next());
      cl_int status = CL_SUCCESS;
      programs_.emplace_back(
          clCreateProgramWithIL(context_(), bytes.data(), bytes.size(), &status));
      check(status);
    } else if (step == "binary") {
      const std::string bytes = read_file(next());
      programs_.emplace_back(context_, std::vector{device_},
                             cl::Program::Binaries{{bytes.begin(), bytes.end()}});
    } else if (step == "chipstar") {
      const std::string spirv = next();
      programs_.emplace_back(
          load_like_chipstar(context_(), device_(), spirv.c_str(), next().c_str()));
    } else if (step == "save") {
      const auto bytes = program().getInfo<CL_PROGRAM_BINARIES>().at(0);
      std::ofstream(next(), std::ios::binary) << std::string(bytes.begin(), bytes.end());
    } else if (step == "header") {
      header_name_ = next();
      header_ = cl::Program(context_, read_file(next()));
    } else if (step == "release") {
      programs_.clear();
    } else {
      return false;
    }
    return true;
  }

  bool build(const std::string& step) {
    if (step == "options") {
      options_ = next();
    } else if (step == "build") {
      check(clBuildProgram(program()(), 0, nullptr, options_.c_str(), nullptr, nullptr));
    } else if (step == "try-build") {
      say(std::to_string(clBuildProgram(program()(), 0, nullptr, "", nullptr, nullptr)) + '\n');
    } else if (step == "build-log") {
      const cl_int status = clBuildProgram(program()(), 0, nullptr, "", nullptr, nullptr);
      say(std::to_string(status) + '\n' + program().getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_));
    } else if (step == "build-with-callback") {
      std::promise<void> done;
      const auto notify = [](cl_program, void* data) {
        static_cast<std::promise<void>*>(data)->set_value();
      };
      check(clBuildProgram(program()(), 1, &device_(), options_.c_str(), notify, &done));
      done.get_future().wait();
    } else if (step == "compile") {
      const char* name = header_name_.c_str();
      const bool any = header_() != nullptr;
      check(clCompileProgram(program()(), 0, nullptr, options_.c_str(), any ? 1 : 0,
                             any ? &header_() : nullptr, any ? &name : nullptr, nullptr, nullptr));
    } else if (step == "link" || step == "library") {
      programs_ = {cl::linkProgram(programs_, step == "link" ? "" : "-create-library")};
    } else if (step == "specialize") {
      const cl_int value = std::stoi(next());
      check(clSetProgramSpecializationConstant(program()(), 1, sizeof value, &value));
    } else {
      return false;
    }
    return true;
  }

  bool launch(const std::string& step) {
    if (step == "kernel") {
      kernel_ = cl::Kernel(program(), next().c_str());
    } else if (step == "kernels") {
      std::vector<cl::Kernel> all;
      program().createKernels(&all);
      kernel_ = all.at(0);
    } else if (step == "clone") {
      kernel_ = kernel_.clone();
    } else if (step == "program-of-kernel") {
      programs_.push_back(kernel_.getInfo<CL_KERNEL_PROGRAM>());
    } else if (step == "queue") {  // the old one is kept, as releasing it would be a wait
      queue_ = &queues_.emplace_back(context_, device_);
    } else if (step == "unordered-queue") {
      queue_ = &queues_.emplace_back(context_, device_, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    } else if (step == "launch") {
      const cl::NDRange items = range_of(next());
      kernel_.setArg(0, buffer_);
      queue_->enqueueNDRangeKernel(kernel_, cl::NullRange, items, range_of(next()), nullptr,
                                   &event_);
    } else {
      return false;
    }
    return true;
  }

  bool wait(const std::string& step) {
    char byte = 0;
    if (step == "finish") {
      for (const cl::CommandQueue& each : queues_) each.finish();
    } else if (step == "wait") {
      event_.wait();
    } else if (step == "read") {
      queue_->enqueueReadBuffer(buffer_, CL_TRUE, 0, 1, &byte);
    } else if (step == "map") {
      queue_->enqueueMapBuffer(buffer_, CL_TRUE, CL_MAP_READ, 0, 1);
    } else if (step == "flush") {
      queue_->flush();
    } else if (step == "poll") {
      while (event_.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE) usleep(100);
    } else if (step == "callback") {
      std::promise<void> done;
      const auto notify = [](cl_event, cl_int, void* data) {
        static_cast<std::promise<void>*>(data)->set_value();
      };
      event_.setCallback(CL_COMPLETE, notify, &done);
      queue_->flush();
      done.get_future().wait();
    } else if (step == "sleep") {
      std::this_thread::sleep_for(std::chrono::milliseconds(std::stoi(next())));
    } else {
      return false;
    }
    return true;
  }

  bool other(const std::string& step) {
    if (step == "say") {
      say(next());
    } else if (step == "print") {
      std::cout << next();
    } else if (step == "describe") {
      say(program().getInfo<CL_PROGRAM_SOURCE>() + '|' +
          program().getBuildInfo<CL_PROGRAM_BUILD_OPTIONS>(device_) + '|' +
          std::to_string(program().getInfo<CL_PROGRAM_REFERENCE_COUNT>()) + '|' +
          program().getInfo<CL_PROGRAM_KERNEL_NAMES>());
    } else if (step == "il") {
      const auto bytes = program().getInfo<CL_PROGRAM_IL>();
      std::ofstream(next(), std::ios::binary) << std::string(bytes.begin(), bytes.end());
    } else if (step == "clock") {
      const auto now = std::chrono::steady_clock::now().time_since_epoch();
      std::cerr << now / std::chrono::microseconds(1) << '\n';
    } else if (step == "twice") {  // the other steps, in two contexts and threads at once
      auto second = std::async(std::launch::async, [words = words_] { host(words).run(); });
      run();
      second.get();
    } else if (step == "kill") {
      _exit(0);
    } else {
      return false;
    }
    return true;
  }

  std::deque<std::string> words_;
  cl::Context context_{CL_DEVICE_TYPE_ALL};
  cl::Device device_ = context_.getInfo<CL_CONTEXT_DEVICES>().at(0);
  std::deque<cl::CommandQueue> queues_;
  cl::CommandQueue* queue_ = &queues_.emplace_back(context_, device_);
  std::string text_ = "main.cu\0void testKernel(int)\0gid < N\0"s;
  cl::Buffer buffer_{context_, CL_MEM_COPY_HOST_PTR, text_.size(), text_.data()};
  std::vector<cl::Program> programs_;
  std::string options_;
  std::string header_name_;
  cl::Program header_;
  cl::Kernel kernel_;
  cl::Event event_;
};

}  // namespace

int main(int count, char** arguments) try {
  // Never destroyed, so that the program exits without another OpenCL call.
  static auto* const instance = new host({arguments + 1, arguments + count});
  instance->run();
} catch (const cl::Error& error) {
  std::cerr << "host: " << error.what() << " gave " << error.err() << '\n';
  return 1;
} catch (const std::exception& error) {
  std::cerr << "host: " << error.what() << '\n';
  return 2;
}
