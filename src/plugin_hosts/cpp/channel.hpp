// The socket to tickwood, and the pipe for wake-ups.
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "value.hpp"

namespace tickwood {

// tickwood has closed the socket. It is no `std::exception`, so that a plugin's handler lets it by.
struct Closed {};

class Channel {
 public:
  // Moves both out of a plugin's reach, and sends standard output to the log.
  Channel() : socket_(fcntl(0, F_DUPFD_CLOEXEC, 3)), wake_ups_(fcntl(1, F_DUPFD_CLOEXEC, 3)) {
    fcntl(wake_ups_, F_SETFL, O_NONBLOCK);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), 0);
    dup2(2, 1);
    setvbuf(stdout, nullptr, _IOLBF, 0);
  }

  Value receive() {
    buffer_.resize(512);
    size_t filled = fill(0, header_bytes);
    size_t end = header_bytes;
    for (size_t byte = 0; byte < header_bytes; byte++) {
      end += size_t{static_cast<unsigned char>(buffer_[byte])} << 8 * byte;
    }
    buffer_.resize(end);
    fill(filled, end);
    return Unpacker(std::string_view(buffer_).substr(header_bytes)).unpack();
  }

  void send(const char* kind, Value detail, List changes = {}) {
    buffer_.assign(header_bytes, '\0');
    List frame(3);
    frame[0] = kind, frame[1] = std::move(detail), frame[2] = std::move(changes);
    Packer{buffer_}(frame);
    for (size_t byte = 0; byte < header_bytes; byte++) {
      buffer_[byte] = static_cast<char>((buffer_.size() - header_bytes) >> 8 * byte);
    }
    for (size_t sent = 0; sent < buffer_.size();) {
      sent += moved(::send(socket_, &buffer_[sent], buffer_.size() - sent, MSG_NOSIGNAL));
    }
  }

  bool has_frame_within(int milliseconds) const { return has(POLLIN, milliseconds); }

  // A fork that kept them open would hide this process's end.
  void leave_fork() const { close(socket_), close(wake_ups_); }

  // From any thread.
  void wait_until_closed() const {
    while (!has(POLLRDHUP, -1)) {
    }
  }

  // From any thread. A full pipe has a wake-up in it already.
  void wake() const { (void)!write(wake_ups_, "!", 1); }

 private:
  static constexpr size_t header_bytes = 4;

  bool has(short event, int milliseconds) const {
    pollfd wanted{socket_, event, 0};
    return poll(&wanted, 1, milliseconds) > 0;
  }

  size_t fill(size_t filled, size_t least) {
    while (filled < least)
      filled += moved(read(socket_, &buffer_[filled], buffer_.size() - filled));
    return filled;
  }

  static size_t moved(ssize_t count) {
    if (count == 0 || (count < 0 && errno != EINTR)) throw Closed{};
    return count < 0 ? 0 : count;
  }

  const int socket_, wake_ups_;
  std::string buffer_;
};

}  // namespace tickwood
