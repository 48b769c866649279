// Every byte read here comes from whoever can reach a listener.
//
// g++ 12 frees temporaries in a co_await expression twice, so whatever owns memory has a name.
#include "web/server/connection.hpp"

#include <poll.h>

#include <array>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/version.hpp>
#include <exception>
#include <utility>
#include <variant>

#include "policy/values/text.hpp"
#include "web/server/pipe.hpp"
#include "web/server/tls.hpp"
#include "web/server/wire.hpp"

namespace postern::web {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using namespace std::chrono_literals;
using boost::system::error_code;
using Clock = std::chrono::steady_clock;
using Executor = asio::io_context::executor_type;
using Protocol = asio::generic::stream_protocol;
using Socket = asio::basic_stream_socket<Protocol, Executor>;
using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;
template <class Value>
using Task = asio::awaitable<Value, Executor>;

constexpr std::size_t kHeadRead = std::size_t{4} << 10;
constexpr std::size_t kBodyRead = std::size_t{64} << 10;
constexpr auto kTimePerByte = 61us;  // 16 KiB a second.
constexpr auto kLinger = 10s;

auto into(error_code& error) {
  return asio::redirect_error(asio::use_awaitable_t<Executor>(), error);
}

// Parses straight into a Request.
class Parser : public http::basic_parser<true> {
 public:
  Request request;
  Framing framing;

 private:
  using View = boost::beast::string_view;

  void on_request_impl(http::verb verb, View method, View target, int version,
                       error_code&) override {
    framing.http_1_0 = version == 10;
    framing.head_only = verb == http::verb::head;
    request.method = framing.head_only ? View("GET") : method;
    const auto mark = target.find('?');
    request.path = target.substr(0, mark);
    if (mark != View::npos) request.query = target.substr(mark + 1);
  }
  void on_field_impl(http::field, View name, View value, error_code&) override {
    // RFC 9110 section 6.5.1: a trailer must not pass for a header, which admit() has seen.
    if (!is_header_done()) request.headers.emplace_back(name, value);
  }
#if BOOST_VERSION >= 109000
  void on_trailer_field_impl(http::field, View, View, error_code&) override {}
#endif
  std::size_t on_body_impl(View bytes, error_code&) override {
    request.body.append(bytes.data(), bytes.size());
    return bytes.size();
  }
  std::size_t on_chunk_body_impl(std::uint64_t, View bytes, error_code& error) override {
    return on_body_impl(bytes, error);
  }
  void on_response_impl(int, View, int, error_code&) override {}
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(std::uint64_t, View, error_code&) override {}
  void on_finish_impl(error_code&) override {}
};

class HttpConnection final : public Connection {
 public:
  HttpConnection(Context& context, Door& door, Client& client)
      : context_(context),
        door_(door),
        id_(++context.last_id),
        peer_(client.address),
        peer_uid_(client.uid),
        tls_(door.certificate ? std::make_unique<TlsSession>(*door.certificate) : nullptr),
        socket_(context.io.get_executor(), Protocol(client.family, 0), client.socket.get()),
        answered_(context.io.get_executor(), Clock::time_point::max()) {
    client.socket.release();
    context_.connections.emplace(id_, this);
    ++door_.connections;
  }
  HttpConnection(const HttpConnection&) = delete;
  ~HttpConnection() override {
    if (pipe_) pipe_->hang_up();
    context_.connections.erase(id_);
    --door_.connections;
  }

  Task<void> serve() {
    for (bool again = true; again && !context_.stopping;) again = co_await exchange();
  }

  void close_if_late(Clock::time_point now) override {
    if (deadline_ < now || (pipe_ && pipe_->is_watched() && has_hung_up())) close();
  }

  void wind_up() override {
    if (!writing_ && !std::holds_alternative<Response>(answer_)) close();
  }

  void close() override {
    error_code ignored;
    socket_.close(ignored);
    answered_.cancel();
    if (pipe_) pipe_->hang_up();
  }

  void release_handler() override {
    if (pipe_) pipe_->hang_up();
  }

  Clock::time_point awaited_since() const override {
    return socket_.is_open() ? awaited_since_ : Clock::time_point::max();
  }

  const Door& door() const override { return door_; }

 private:
  // Reads one request and answers it. Says whether another may follow.
  Task<bool> exchange() {
    Parser parser;
    awaited_since_ = Clock::now();
    bool whole = co_await read_head(parser);
    if (whole && !parser.is_done()) whole = co_await read_body(parser);
    if (whole) ask_to_handle(std::move(parser.request));
    if (asked_) co_await wait_for_answer();
    if (const auto* given = std::get_if<Response>(&answer_); given && !is_sendable(*given)) {
      context_.log("Internal error: a response had an invalid status or header, and was withheld.");
      refuse(500, std::string(kInternalError));
      co_await wait_for_answer();
    }
    if (!std::holds_alternative<Response>(answer_)) co_return false;

    Response response = std::get<Response>(std::exchange(answer_, {}));
    response.streamed = response.streamed && pipe_ && parser.framing.has_content(response);
    // HTTP/1.0 has no chunks, so there a streamed body ends with the connection.
    parser.framing.keep_alive = whole && parser.keep_alive() && !context_.stopping &&
                                !(response.streamed && parser.framing.http_1_0);
    const std::string head = frame_response(response, parser.framing);
    if (response.streamed) {
      response.body = frame_piece(std::move(response.body), false, parser.framing);
    }
    bool written = co_await write(head, response.body);
    if (written && response.streamed) written = co_await write_pieces(parser.framing);
    if (!written) co_return false;
    if (pipe_) std::exchange(pipe_, nullptr)->hang_up();
    if (!parser.framing.keep_alive) co_await linger();
    co_return parser.framing.keep_alive;
  }

  // The readers give false if the client is gone, or if a refusal is asked for or ready.
  Task<bool> read_head(Parser& parser) {
    const ServerLimits& limits = context_.limits;
    parser.header_limit(static_cast<std::uint32_t>(limits.head_bytes));
    parser.body_limit(boost::none);
    if (buffer_.size() == 0) {
      if (buffer_.capacity() > kHeadRead) buffer_.shrink_to_fit();
      deadline_ = Clock::now() + limits.idle;
      const std::size_t count = co_await read(kHeadRead);
      if (count == 0) co_return false;
    }
    deadline_ = Clock::now() + limits.head;
    // Beast's own limit forgets the fields of earlier reads.
    for (std::size_t taken = 0;;) {
      error_code error;
      taken += parse(parser, error);
      const std::size_t size = taken + (error == http::error::need_more ? buffer_.size() : 0);
      if (error == http::error::header_limit || size > limits.head_bytes) {
        co_return refuse(431, "The request's header is larger than " +
                                  std::to_string(limits.head_bytes) +
                                  " bytes. Shorten the address or clear this site's cookies.");
      }
      if (!error) break;
      if (error != http::error::need_more) co_return refuse_malformed(error);
      const std::size_t count = co_await read(kHeadRead);
      if (count == 0) co_return false;
    }
    parser.request.peer = peer_;
    parser.request.peer_uid = peer_uid_;
    auto flaw = find_flaw(parser.request, parser.framing.http_1_0, parser.chunked());
    if (flaw) co_return refuse(400, std::move(*flaw));
    co_return true;
  }

  Task<bool> read_body(Parser& parser) {
    const std::uint64_t length = parser.content_length().value_or(0);
    std::size_t most = Service::kSmallBody;
    if (parser.chunked() || length > most) {
      ask(admit_job(call(), parser.request));
      co_await wait_for_answer();
      if (!std::holds_alternative<std::size_t>(answer_)) co_return false;
      most = std::get<std::size_t>(std::exchange(answer_, {}));
    }
    if (length > most) co_return refuse_large(most);
    parser.body_limit(most);
    parser.request.body.reserve(length);

    // RFC 9110 section 10.1.1.
    if (!parser.framing.http_1_0 &&
        iequals(parser.request.header("Expect").value_or(""), "100-continue")) {
      constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
      const bool written = co_await write(kContinue, std::string_view());
      if (!written) co_return false;
    }

    // The last chunk has five bytes at least, and Beast 1.81 aborts if it is twice given fewer.
    const std::size_t least = parser.chunked() ? 5 : 1;
    deadline_ = Clock::now() + context_.limits.stall;
    awaited_since_ = Clock::now();
    while (!parser.is_done()) {
      error_code error = http::error::need_more;
      if (buffer_.size() >= least) parse(parser, error);
      if (!error) continue;
      if (error == http::error::body_limit) co_return refuse_large(most);
      if (error != http::error::need_more) co_return refuse_malformed(error);
      if (buffer_.size() > context_.limits.head_bytes) {
        co_return refuse(431, "A chunk's header or the trailer is too large. Leave it out.");
      }
      const std::size_t count = co_await read(kBodyRead);
      if (count == 0) co_return false;
      extend_deadline(count);
      awaited_since_ = deadline_ - context_.limits.stall;
    }
    co_return true;
  }

  std::size_t parse(Parser& parser, error_code& error) {
    const std::size_t count = parser.put(asio::const_buffer(buffer_.data()), error);
    buffer_.consume(count);
    return count;
  }

  // Gives 0 once the connection has ended.
  Task<std::size_t> read(std::size_t most) { return tls_ ? read_tls(most) : read_socket(most); }

  // The handshake happens here too, under the deadline of the first request.
  Task<std::size_t> read_tls(std::size_t most) {
    for (;;) {
      const asio::mutable_buffer room = buffer_.prepare(most);
      auto* const bytes = static_cast<char*>(room.data());
      const std::optional<std::size_t> count = tls_->read({bytes, most});
      const std::string reply = tls_->take_output();
      const bool sent = co_await write_socket(reply, std::string_view());
      if (!sent || !count) co_return 0;
      buffer_.commit(*count);
      if (*count > 0) co_return *count;
      error_code error;
      const std::size_t received = co_await socket_.async_read_some(room, into(error));
      if (received == 0) co_return 0;
      tls_->receive({bytes, received});
    }
  }

  Task<std::size_t> read_socket(std::size_t most) {
    error_code error;
    const asio::mutable_buffer room = buffer_.prepare(most);
    const std::size_t count = co_await socket_.async_read_some(room, into(error));
    buffer_.commit(count);
    co_return count;
  }

  Task<bool> write(std::string_view head, std::string_view body) {
    deadline_ = Clock::now() + context_.limits.stall;
    return tls_ ? write_tls(head, body) : write_socket(head, body);
  }

  Task<bool> write_tls(std::string_view head, std::string_view body) {
    bool written = tls_->write(head);
    for (bool more = true; written && more; more = !body.empty()) {
      const std::string_view piece = body.substr(0, kBodyRead);
      body.remove_prefix(piece.size());
      if (!tls_->write(piece)) co_return false;
      const std::string sealed = tls_->take_output();
      written = co_await write_socket(sealed, std::string_view());
    }
    co_return written;
  }

  Task<bool> write_socket(std::string_view head, std::string_view body) {
    std::array<asio::const_buffer, 2> parts{asio::buffer(head), asio::buffer(body)};
    error_code error;
    writing_ = true;
    while (!error && parts[0].size() + parts[1].size() > 0) {
      const std::size_t count = co_await socket_.async_write_some(parts, into(error));
      parts[1] += count - std::min(count, parts[0].size());
      parts[0] += count;
      extend_deadline(count);
    }
    writing_ = false;
    co_return !error;
  }

  // False if the client went, or the handler left the body unfinished.
  Task<bool> write_pieces(const Framing& framing) {
    while (socket_.is_open()) {
      Pipe::Taken taken = pipe_->take();
      const std::string piece = frame_piece(std::move(taken.bytes), taken.finished, framing);
      if (!piece.empty()) {
        const bool written = co_await write(piece, std::string_view());
        if (!written) co_return false;
      }
      if (taken.ended) co_return taken.finished;
      if (!piece.empty()) continue;
      deadline_ = Clock::time_point::max();
      awaiting_piece_ = true;
      co_await wait_for_answer();
      awaiting_piece_ = false;
    }
    co_return false;
  }

  bool has_hung_up() {
    pollfd watched{socket_.native_handle(), POLLRDHUP, 0};
    return ::poll(&watched, 1, 0) > 0;
  }

  // RFC 9112 section 9.6: closing with bytes unread resets the connection, and the answer is lost.
  Task<void> linger() {
    if (tls_) {
      tls_->finish();
      co_await write(std::string_view(), std::string_view());
    }
    error_code ignored;
    socket_.shutdown(Socket::shutdown_send, ignored);
    awaited_since_ = Clock::now();
    deadline_ = Clock::now() + std::min<Clock::duration>(kLinger, context_.limits.stall);
    for (std::size_t count = 1; count > 0 && !context_.stopping;) {
      buffer_.clear();
      count = co_await read_socket(kBodyRead);
    }
  }

  void extend_deadline(std::size_t bytes) {
    deadline_ = std::min(deadline_ + kTimePerByte * static_cast<std::int64_t>(bytes),
                         Clock::now() + context_.limits.stall);
  }

  // From any thread: runs `work` on the loop, if that connection is still there.
  template <class Work>
  static void reach(Inlet& inlet, std::uint64_t id, Work work) {
    const std::lock_guard lock(inlet.mutex);
    Context* context = inlet.context;
    if (context == nullptr) return;
    asio::post(context->io, [context, id, work = std::move(work)]() mutable {
      const auto found = context->connections.find(id);
      if (found != context->connections.end()) work(static_cast<HttpConnection&>(*found->second));
    });
  }

  Call call() {
    return {door_.service, context_.log, [inlet = context_.inlet, id = id_](Answer answer) {
              reach(*inlet, id, [answer = std::move(answer)](HttpConnection& self) mutable {
                self.answer_ = std::move(answer);
                self.answered_.cancel();
              });
            }};
  }

  void ask_to_handle(Request request) {
    pipe_ = std::make_shared<Pipe>([inlet = context_.inlet, id = id_] {
      reach(*inlet, id, [](HttpConnection& self) {
        if (self.awaiting_piece_) self.answered_.cancel();
      });
    });
    if (context_.stopping) pipe_->hang_up();
    request.outlet = pipe_;
    ask([job = handle_job(call(), std::move(request)), pipe = pipe_] {
      job();
      pipe->end();
    });
  }

  // The caller waits for the answer before it awaits anything else, so none can be missed.
  void ask(Job job) {
    answer_ = {};
    asked_ = true;
    deadline_ = awaited_since_ = Clock::time_point::max();
    if (socket_.is_open()) context_.workers.post(std::move(job));
  }

  Task<void> wait_for_answer() {
    error_code cancelled;
    if (socket_.is_open()) co_await answered_.async_wait(into(cancelled));
    asked_ = false;
  }

  bool refuse(int status, std::string message) {
    ask(error_job(call(), status, std::move(message)));
    return false;
  }
  bool refuse_malformed(const error_code& error) {
    return refuse(400, "The request is not valid HTTP/1.1 (" + error.message() +
                           "). Check the client, and that the address starts with http://.");
  }
  bool refuse_large(std::size_t most) {
    return refuse(413, "The request's body is larger than the limit of " + std::to_string(most) +
                           " bytes. Send less.");
  }

  Context& context_;
  Door& door_;
  const std::uint64_t id_;
  const std::string peer_;
  const std::optional<unsigned> peer_uid_;
  const std::unique_ptr<TlsSession> tls_;
  Socket socket_;
  Timer answered_;  // Never expires; cancelling it wakes the connection.
  boost::beast::flat_buffer buffer_;
  Clock::time_point deadline_ = Clock::time_point::max();
  Clock::time_point awaited_since_ = Clock::now();
  Answer answer_;
  std::shared_ptr<Pipe> pipe_;  // Of the request that is being answered.
  bool awaiting_piece_ = false;
  bool asked_ = false;
  bool writing_ = false;
};

Task<void> serve(std::unique_ptr<HttpConnection> connection) { co_await connection->serve(); }

}  // namespace

void serve_client(Context& context, Door& door, Client& client) {
  asio::co_spawn(context.io.get_executor(),
                 serve(std::make_unique<HttpConnection>(context, door, client)),
                 [&context](const std::exception_ptr& fault) {
                   if (fault) run_logged(context.log, [&] { std::rethrow_exception(fault); });
                 });
}

}  // namespace postern::web
