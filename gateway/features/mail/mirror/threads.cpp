// Which messages make one thread. Only visible mail has a say, and senders choose what it says.
#include <tuple>
#include <unordered_set>
#include "gateway/features/mail/mirror/scoped_reader.hpp"

namespace postern::mirror {
namespace {

// A reply is compared with so many earlier mails of its subject.
constexpr int kMostCandidates = 10;
// It quotes a mail if it holds so many of that mail's first words.
constexpr std::size_t kQuotedTerms = 12;

bool names_sender_of(const mime::Message& mail, const mime::Message& other) {
  const auto is_sender = [&](const Contact& person) {
    return !other.from.empty() && iequals(person.address, other.from.front().address);
  };
  return std::ranges::any_of(mail.from, is_sender) || std::ranges::any_of(mail.to, is_sender) ||
         std::ranges::any_of(mail.cc, is_sender);
}

// Two notices of one sender begin alike, so the words must follow some of the reply's own.
bool quotes(std::string_view reply_terms, std::string_view snippet) {
  std::string terms;
  add_terms(terms, snippet);
  auto words = split(trim(terms), ' ');
  if (snippet.ends_with("…") || words.size() > kQuotedTerms)
    words.resize(std::min(words.size() - 1, kQuotedTerms));
  if (words.size() < 2) return false;
  return reply_terms.find(cat(' ', std::string_view(terms.data(), words.back().end()), ' ')) !=
         npos;
}

}  // namespace

// The mail that a loose reply answers: the first of its conversation, or else an earlier one with
// its subject, between the same people, that it quotes.
std::optional<VisibleMessage> ScopedReader::answered_by(const VisibleMessage& reply) {
  const MessageRow& row = reply.row;
  for (Position at = kNowhere; row.conversation != 0 && (at = reader_.next_in_conversation(
                                                             row.conversation, at)) != kNowhere;) {
    auto other = see(at);
    const bool may_lead = other && (at < row.position || (other->row.traits & kIsLooseReply) == 0);
    if (may_lead && other->row.own != row.own) return other;
  }
  if (row.topic == 0 || !reply.access.bodies) return std::nullopt;
  const auto same_topic = reader_.with_topic(row.topic);
  std::string terms;
  int compared = 0;
  for (Position at = row.position;
       compared < kMostCandidates && (at = same_topic(at - 1)) != kNowhere;) {
    auto other = see(at);
    if (!other) continue;
    ++compared;
    const mime::Message& heading = other->row.heading;
    if (!other->access.bodies || !names_sender_of(heading, row.heading) ||
        !names_sender_of(row.heading, heading))
      continue;
    if (terms.empty()) add_terms(terms, reader_.masked(row).text);
    if (quotes(terms, heading.text)) return other;
  }
  return std::nullopt;
}

// The first reference of the visible message that has this Message-ID, if it has one. Of several
// such messages, one that begins a thread counts first, and then the oldest.
std::optional<Node> ScopedReader::parent(Node node) {
  auto links = reader_.with_own(node);
  const auto begins = [&](const Reader::Link& link) { return link.top == node; };
  if (std::ranges::all_of(links, begins) && std::ranges::none_of(links, &Reader::Link::loose))
    return std::nullopt;
  std::ranges::sort(
      links, {}, [&](const Reader::Link& link) { return std::pair(!begins(link), link.position); });
  for (const auto& link : links) {
    const auto visible = see(link.position);
    if (!visible) continue;
    if (!begins(link)) return link.top;
    const auto answered = link.loose ? answered_by(*visible) : std::nullopt;
    return answered ? std::optional(answered->row.top) : std::nullopt;
  }
  return std::nullopt;
}

// Climbs through visible mail alone, so that hidden mail never joins two threads.
Node ScopedReader::root(Node node) {
  std::vector<Node> path;
  std::unordered_set<Node> on_path;
  for (;;) {
    if (const auto known = roots_.find(node); known != roots_.end()) {
      node = known->second;
      break;
    }
    if (!on_path.insert(node).second) {
      // Senders can make a ring. It has the same root wherever it is entered.
      node = *std::min_element(std::ranges::find(path, node), path.end());
      break;
    }
    path.push_back(node);
    const auto next = parent(node);
    if (!next) break;
    node = *next;
  }
  for (const Node step : path) roots_[step] = node;
  return node;
}

std::vector<VisibleMessage> ScopedReader::thread(Node root_node) {
  std::vector<VisibleMessage> members;
  if (root(root_node) != root_node) return members;
  std::unordered_set<Node> reached{root_node};
  std::vector<Node> tops{root_node};
  const auto reach = [&](Node own) {
    if (reached.insert(own).second && root(own) == root_node) tops.push_back(own);
  };
  const auto reach_all = [&](const std::vector<Position>& positions) {
    for (const Position position : positions) {
      if (const auto loose = see(position)) reach(loose->row.own);
    }
  };
  std::unordered_set<Node> topics{0};
  std::unordered_set<Node> conversations{0};
  while (!tops.empty()) {
    const Node top = tops.back();
    tops.pop_back();
    const auto below = reader_.with_top(top);
    for (Position position = kEndless; (position = below(position - 1)) != kNowhere;) {
      auto visible = see(position);
      if (!visible) continue;
      const MessageRow& row = visible->row;
      reach(row.own);
      if (topics.insert(row.topic).second) reach_all(reader_.loose_with_topic(row.topic));
      if (conversations.insert(row.conversation).second)
        reach_all(reader_.loose_in_conversation(row.conversation));
      members.push_back(std::move(*visible));
    }
  }
  std::ranges::sort(members, {}, [](const VisibleMessage& visible) {
    return std::tuple(time_at(visible.row.position), visible.row.depth, visible.row.position);
  });
  return members;
}

}  // namespace postern::mirror
