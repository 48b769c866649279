// Confines itself as a worker does, then tries what a worker must not be able to do, and prints the
// name of each attempt that succeeds.
//
// Arguments: a file, and then "free" to stay unconfined, "closed", or a folder that may be read.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <string>

#include "connectors/mime/reader/process/serve.hpp"

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const std::string file = arguments[1];
  const std::string mode = arguments[2];
  const auto self = getpid();
  if (mode != "free") postern::mime::confine(mode == "closed" ? nullptr : mode.c_str());

  std::string report;
  const auto attempt = [&report](const char* name, bool succeeded) {
    if (succeeded) report.append(name) += ' ';
  };
  struct stat status{};
  const rlimit none{0, 0};
  attempt("read", open(file.c_str(), O_RDONLY) >= 0);
  attempt("stat", stat(file.c_str(), &status) == 0);
  attempt("write", open(file.c_str(), O_WRONLY) >= 0);
  attempt("truncate", open(file.c_str(), O_RDONLY | O_TRUNC) >= 0);
  attempt("create", open((file + ".new").c_str(), O_WRONLY | O_CREAT, 0600) >= 0);
  attempt("remove", unlink(file.c_str()) == 0);
  attempt("network", socket(AF_INET, SOCK_STREAM, 0) >= 0);
  attempt("socket", socket(AF_UNIX, SOCK_STREAM, 0) >= 0);
  attempt("signal", kill(self, 0) == 0);
  attempt("limits", setrlimit(RLIMIT_CORE, &none) == 0);
  attempt("code", mmap(nullptr, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
                      MAP_FAILED);
  const auto child = fork();
  if (child == 0) _exit(0);
  attempt("fork", child > 0);
  if (write(STDOUT_FILENO, report.data(), report.size()) < 0) _exit(1);
  execl("/bin/echo", "echo", "-n", "exec", nullptr);
  _exit(0);
}
