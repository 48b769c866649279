// An IMAP connection that is encrypted and logged in, and what it knows of its open folder.
#pragma once

#include "connectors/endpoint.hpp"
#include "connectors/imap/response.hpp"
#include "connectors/mail_server.hpp"
#include "connectors/net/stream.hpp"

namespace postern::connectors::imap {

// Only the program's own words go in as text. Every other value is a string or a literal.
class Command {
 public:
  explicit Command(std::string text) : pieces_{{std::move(text)}} {}
  Command& text(std::string_view words);
  // Quoted if it can be, or else a literal. Either way the bytes must outlive the command.
  Command& string(std::string_view value);
  Command& literal(std::string_view bytes);

 private:
  friend class Connection;
  struct Piece {
    std::string text;
    std::string_view then_literal;  // In all pieces but the last.
  };
  std::vector<Piece> pieces_;
};

// The server said BYE while a FETCH ran.
class Dismissed : public net::Broken {
 public:
  using Broken::Broken;
};

struct Selection {
  std::string folder;  // The server's name for it. Empty if none is open.
  bool writable = false;
  bool only_unlabelled = false;  // It is Gmail's All Mail.
  std::string validity;
  std::int64_t exists = 0;
  std::int64_t uid_next = 0;  // 0 if the server did not say, like modseq.
  std::int64_t modseq = 0;

  bool news = false;               // The server has told of any change.
  bool altered = false;            // It has told of one that was more than an arrival.
  Strings permanent_flags{"\\*"};  // All are, unless the server says (RFC 3501 section 7.1).
};

// Every failure throws Error.
class Connection : boost::noncopyable {
 public:
  using OnResponse = std::function<void(Response&)>;
  // Gets the items of each FETCH that has a UID. False if they are not what was asked for.
  using OnMessage = std::function<bool(std::int64_t uid, Value& items)>;

  // It adds to `traffic`. All three must outlive the connection.
  Connection(const Login& login, const net::Signal& cancel, Traffic& traffic);
  ~Connection();

  // False once a command was left unfinished.
  bool usable() const { return !busy_; }
  // Whether the sign-in has a newer token. Servers end a connection when its own runs out.
  bool is_outdated() const { return first_token(login_) != token_; }
  // Whether the server has a capability, given in lower case, and can be trusted with it.
  bool has(std::string_view capability) const {
    return contains(capabilities_, capability) && !contains(quirks().distrusted, capability);
  }
  bool greeted_as_exchange() const { return greeted_as_exchange_; }
  const MailQuirks& quirks() const { return login_.quirks; }
  // Whether the server may be leaving older mail out of the open folder.
  bool is_capped() const {
    return !uid_only_ && quirks().folder_cap > 0 && selection_.exists >= quirks().folder_cap;
  }

  // Returns the tagged response, whatever it says. `sent` is set when the command's last piece
  // starts to leave: until then, it can have had no effect.
  Response run(const Command& command, const OnResponse& untagged = {}, bool* sent = nullptr);
  // Throws unless the answer is OK. `action` completes "The server refused to …".
  Response require(const Command& command, std::string_view action,
                   const OnResponse& untagged = {});
  Error refusal(std::string_view action, const Response& response) const;
  // UID FETCH. The literals of one message may have `allowance` bytes.
  Response fetch(std::string_view uids, std::string_view items, const OnMessage& each,
                 std::size_t allowance = ResponseReader::kUsualLiterals);

  // EXAMINE, or SELECT to write.
  Response select(const std::string& folder, bool writable);
  Selection& selection() { return selection_; }
  // Waits in IDLE until there is news, the deadline comes or `wake` is raised.
  // False if the server refuses.
  bool idle(net::Deadline deadline, const net::Signal& wake);

 private:
  void read_greeting();
  void start_tls();
  void log_in();
  Response offer_password();
  Response offer_token();
  Response authenticate(std::string_view mechanism, const std::string& credentials);
  std::string words(std::string_view text) const { return server_words(text, login_, token_); }
  void learn_capabilities();
  void enable_uid_only();
  void begin(std::string_view text);
  Response read_response();
  // Handles untagged responses up to the tagged one, or up to a request to go on.
  Response read_until_turn(const OnResponse& untagged);
  Response finish(const OnResponse& untagged);
  void observe(const Response& response);
  void observe_codes(const Response& response);
  void observe_limits(const Response& response);

  const Login& login_;
  Traffic& traffic_;
  std::string token_;
  net::Stream stream_;
  ResponseReader reader_;
  Strings capabilities_;
  Selection selection_;
  std::string tag_;
  std::uint64_t commands_ = 0;
  net::Deadline last_heard_ = net::Clock::now();
  bool greeted_as_exchange_ = false;
  bool uid_only_ = false;
  bool busy_ = false;
  bool fetching_ = false;
};

}  // namespace postern::connectors::imap
