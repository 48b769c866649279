// Keeps the workers, and finds the message that is to blame when one fails.
#include "connectors/mime/parser.hpp"

#include <array>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "connectors/helpers.hpp"
#include "connectors/mime/worker.hpp"

namespace postern::mime {
namespace {

using Clock = std::chrono::steady_clock;
using wire::Task;

constexpr std::chrono::seconds kIdleTime{2};
constexpr std::size_t kMostBusyWorkers = 8;

// A worker serves one purpose for life. One that a stranger's mail has taken over therefore never
// says what an approval card shows.
enum class Purpose { incoming, outgoing, pdf, calendar, office, picture };

Purpose purpose_of(const Request& request) {
  if (request.head.task == Task::pdf || request.head.task == Task::pdf_page) return Purpose::pdf;
  if (request.head.task == Task::office) return Purpose::office;
  if (request.head.task == Task::picture) return Purpose::picture;
  if (request.head.task == Task::calendar) return Purpose::calendar;
  return request.head.task == Task::verbatim ? Purpose::outgoing : Purpose::incoming;
}

Task task_of(Reading reading) {
  if (reading == Reading::verbatim) return Task::verbatim;
  return reading == Reading::skeleton ? Task::skeleton : Task::clean;
}

std::string describe_size(std::size_t bytes) {
  constexpr std::size_t kMebibyte = 1 << 20;
  return bytes % kMebibyte == 0 ? cat(bytes / kMebibyte, " MiB") : cat(bytes, " bytes");
}

}  // namespace

class Parser::Pool {
 public:
  // Takes the answer to the request with that index. False if it is malformed.
  using Accept = std::function<bool(std::size_t, std::string)>;

  Pool(ParseLimits limits, std::string folder, bool keeps_all = false)
      : limits_(limits), folder_(std::move(folder)), keeps_all_(keeps_all) {}

  ~Pool() {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    idle_changed_.notify_all();
    if (reaper_.joinable()) reaper_.join();
  }

  std::unique_ptr<Pool> keeping_all() const {
    return std::make_unique<Pool>(limits_, folder_, true);
  }

  Request request(Task task, std::string_view message, std::string_view id = "") const {
    return {{task, limits_.parts, limits_.depth, id.size(), message.size()}, id, message};
  }

  // For each request, why it has no answer, or an empty string.
  Strings run(std::span<const Request> requests, const Accept& accept) {
    Strings faults(requests.size());
    for (std::size_t next = 0; next < requests.size();) {
      if (too_large(requests[next])) {
        faults[next++] = cat("It is larger than ", describe_size(limits_.message_bytes), '.');
        continue;
      }
      const auto purpose = purpose_of(requests[next]);
      auto end = next + 1;
      while (end < requests.size() && purpose_of(requests[end]) == purpose &&
             !too_large(requests[end])) {
        ++end;
      }
      const Turn turn(*this);
      auto worker = take(purpose);
      const auto ending =
          worker->exchange(requests.subspan(next, end - next), limits_.time, [&](auto answer) {
            if (!accept(next, std::move(answer))) return false;
            ++next;
            return true;
          });
      if (ending == Worker::Ending::answered) {
        if (keeps_all_ || purpose == Purpose::incoming || purpose == Purpose::outgoing)
          put_back(std::move(worker), purpose);
      } else if (ending == Worker::Ending::too_slow) {
        faults[next++] = cat("Reading it took more than ", limits_.time.count(), " ms.");
      } else if (worker->served() == 0) {
        // Only a fresh worker's end is surely the fault of the message. Any other tries again.
        faults[next++] = "It is malformed or needs too much memory: the parser stopped on it.";
      }
    }
    return faults;
  }

 private:
  struct Idle {
    std::unique_ptr<Worker> worker;
    Purpose purpose;
    Clock::time_point since;
  };

  // The right to keep one worker busy.
  class Turn : boost::noncopyable {
   public:
    explicit Turn(Pool& pool) : pool_(pool) {
      std::unique_lock lock(pool_.mutex_);
      pool_.turn_ended_.wait(lock, [&] { return pool_.busy_ < kMostBusyWorkers; });
      ++pool_.busy_;
    }
    ~Turn() {
      const std::lock_guard lock(pool_.mutex_);
      --pool_.busy_;
      pool_.turn_ended_.notify_one();
    }

   private:
    Pool& pool_;
  };

  bool too_large(const Request& request) const {
    return request.head.task != Task::header && request.message.size() > limits_.message_bytes;
  }

  std::unique_ptr<Worker> take(Purpose purpose) {
    {
      const std::lock_guard lock(mutex_);
      const auto found =
          std::ranges::find_if(idle_, [&](const Idle& idle) { return idle.purpose == purpose; });
      if (found != idle_.end()) {
        auto worker = std::move(found->worker);
        idle_.erase(found);
        return worker;
      }
    }
    const char* format = purpose == Purpose::pdf        ? "-pdf"
                         : purpose == Purpose::calendar ? "-ical"
                         : purpose == Purpose::office   ? "-office"
                         : purpose == Purpose::picture  ? "-picture"
                                                        : "";
    return std::make_unique<Worker>(cat(folder_, "/postern-parser", format));
  }

  void put_back(std::unique_ptr<Worker> worker, Purpose purpose) {
    const std::lock_guard lock(mutex_);
    idle_.push_front({std::move(worker), purpose, Clock::now()});
    if (!reaper_.joinable()) reaper_ = std::thread([this] { reap(); });
    if (reaper_asleep_) idle_changed_.notify_one();
  }

  void reap() {
    std::unique_lock lock(mutex_);
    while (!closing_) {
      reaper_asleep_ = idle_.empty();
      if (reaper_asleep_) {
        idle_changed_.wait(lock);
      } else if (const auto due = idle_.back().since + kIdleTime; Clock::now() < due) {
        idle_changed_.wait_until(lock, due);
      } else {
        auto worker = std::move(idle_.back().worker);
        idle_.pop_back();
        lock.unlock();
        worker.reset();
        lock.lock();
      }
    }
  }

  const ParseLimits limits_;
  const std::string folder_;
  const bool keeps_all_;
  std::mutex mutex_;
  std::condition_variable idle_changed_, turn_ended_;
  std::list<Idle> idle_;  // Latest first.
  std::size_t busy_ = 0;
  bool closing_ = false;
  bool reaper_asleep_ = false;
  std::thread reaper_;
};

Parser::Parser(ParseLimits limits) : Parser(limits, helper_folder()) {}
Parser::Parser(ParseLimits limits, std::string worker_folder)
    : pool_(std::make_unique<Pool>(limits, std::move(worker_folder))) {}
Parser::Parser(std::unique_ptr<Pool> pool) : pool_(std::move(pool)) {}
Parser::~Parser() = default;

Parser Parser::for_indexing() const { return Parser(pool_->keeping_all()); }

Message Parser::parse(Source source) {
  Message parsed;
  parse({&source, 1}, [&](std::size_t, Message message) { parsed = std::move(message); });
  return parsed;
}

void Parser::parse(std::span<const Source> sources,
                   const std::function<void(std::size_t, Message)>& each) {
  const auto run = [this](std::span<const Request> requests, const auto& take) {
    return pool_->run(requests, [&](std::size_t index, std::string_view answer) {
      auto message = wire::decode_message(answer);
      if (message) take(index, std::move(*message));
      return message.has_value();
    });
  };
  const auto requests = mapped(sources, [&](const auto& source) {
    return pool_->request(task_of(source.reading), source.bytes);
  });
  auto faults = run(requests, each);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (faults[i].empty()) continue;
    // The sender and the subject let the message be listed all the same.
    Message message;
    const auto header =
        pool_->request(Task::header, sources[i].bytes.substr(0, wire::kLongestHeader));
    if (sources[i].reading != Reading::verbatim)
      run({&header, 1}, [&](std::size_t, Message read) { message = std::move(read); });
    message.unreadable = std::move(faults[i]);
    each(i, std::move(message));
  }
}

Result<AttachmentContent> Parser::attachment(std::string_view message, std::string_view id,
                                             bool want_text) {
  const auto ask = [this](const Request& request) {
    wire::AttachmentAnswer answer;
    const auto faults = pool_->run({&request, 1}, [&](std::size_t, std::string bytes) {
      auto decoded = wire::decode_attachment(std::move(bytes));
      if (decoded) answer = std::move(*decoded);
      return decoded.has_value();
    });
    if (!faults[0].empty()) answer.unreadable = faults[0];
    return answer;
  };
  auto answer =
      ask(pool_->request(want_text ? Task::attachment_with_text : Task::attachment, message, id));
  if (!answer.unreadable.empty()) {
    return Error(Code::too_large, cat("The attachment cannot be read. ", answer.unreadable,
                                      " Open the message in a mail program."));
  }
  if (!answer.found) {
    return Error(Code::not_found, cat("The message has no attachment ", in_quotes(id),
                                      ". Use an id from its list of attachments."));
  }
  auto& content = answer.content;
  const auto add_notes = [&](const Strings& notes) {
    content.notes.insert(content.notes.end(), notes.begin(), notes.end());
  };
  const auto take_text = [&](wire::AttachmentAnswer read, std::string_view noun) {
    content.text = std::move(read.content.text);
    add_notes(read.content.notes);
    if (!read.unreadable.empty())
      content.notes.push_back(cat("The ", noun, " gave no text. ", read.unreadable));
  };
  if (!want_text) return std::move(content);
  const auto format = format_of(content.bytes);
  if (format == FileFormat::zip || format == FileFormat::compound) {
    // Under a label such as text/plain, its bytes have been taken for text.
    if (content.text) content.notes.clear();
    auto read = ask(pool_->request(Task::office, content.bytes));
    if (read.content.about.content_type == wire::kOutlookType)
      content.about.content_type = wire::kOutlookType;
    const auto entity = std::move(read.content.bytes);
    take_text(std::move(read), "file");
    if (content.text && !entity.empty()) {
      const auto body = parse(Source{entity});
      *content.text += body.text;
      add_notes(body.notes);
      if (!body.unreadable.empty())
        content.notes.push_back("Its body gave no text. " + body.unreadable);
    }
  } else if (format == FileFormat::pdf && !content.text) {
    take_text(ask(pool_->request(Task::pdf, content.bytes)), "PDF");
  } else if (content.text && answer.is_calendar) {
    take_text(ask(pool_->request(Task::calendar, *content.text)), "calendar");
  }
  return std::move(content);
}

Picture Parser::picture(std::string_view file, std::optional<int> page) {
  const auto number = page ? cat(*page) : "";
  const auto task = format_of(file) == FileFormat::pdf ? Task::pdf_page : Task::picture;
  const auto request = pool_->request(task, file, number);
  Picture picture;
  const auto faults = pool_->run({&request, 1}, [&](std::size_t, std::string_view bytes) {
    auto decoded = wire::decode_picture(bytes);
    if (decoded) picture = std::move(*decoded);
    return decoded.has_value();
  });
  if (faults[0].empty()) return picture;
  return {.notes = {cat("The file gave no picture. ", faults[0], " Open it in a mail program.")}};
}

}  // namespace postern::mime
