// A stranger chose each address. The agent names only mail, and learns neither address nor answer.
#include "gateway/features/mail/unsubscribe.hpp"

#include "connectors/mime/compose.hpp"
#include "connectors/mime/reply.hpp"
#include "connectors/net/zone.hpp"
#include "gateway/core/egress/sender.hpp"
#include "gateway/features/mail/agent_mail.hpp"
#include "gateway/features/mail/organize.hpp"
#include "gateway/features/mail/payload.hpp"
#include "gateway/features/registry/history.hpp"
#include "gateway/features/registry/lines.hpp"
#include "policy/warnings.hpp"

namespace postern {
namespace {

constexpr std::string_view kStillListed = " did not take the request to unsubscribe.";

struct OneClick {
  std::string account, sender, url;
  bool verified = false;  // By the account's own server.
  bool junk = false;

  json::object stored() const {
    return {{"account", account},
            {"sender", sender},
            {"url", url},
            {"verified", verified},
            {"junk", junk}};
  }
};

std::vector<OneClick> clicks_in(const Content& content) {
  return mapped(array_at(stored_object(content.payload), "requests"), [](const json::value& item) {
    const auto& stored = item.as_object();
    return OneClick{text_at(stored, "account"), text_at(stored, "sender"), text_at(stored, "url"),
                    flag_at(stored, "verified"), flag_at(stored, "junk")};
  });
}

// RFC 8058 section 4: a valid signature must cover both headers. Where Postern does not know whose
// word on that to trust, the card says so.
std::optional<OneClick> one_click_of(const mirror::Mail& mail, std::string_view auth_server,
                                     const Strings& private_hosts) {
  const auto& offer = mail.message.unsubscribe;
  const auto& headers = mail.message.authentication_results;
  const std::vector<std::string_view> results(headers.begin(), headers.end());
  const bool verified = std::ranges::any_of(offer.signers, [&](const std::string& signer) {
    return policy::passed_dkim(results, auth_server, signer);
  });
  if (!offer.one_click || offer.signers.empty() || (!verified && !auth_server.empty()))
    return std::nullopt;
  for (const auto& uri : offer.uris) {
    const auto link = istarts_with(uri, "https://") ? net::follow(uri, uri) : std::nullopt;
    if (!link || (net::is_local_host(link->url.host) && !contains(private_hosts, link->url.host)))
      continue;
    return OneClick{mail.summary.account, mail.summary.from.address, uri, verified,
                    contains(mapped(mail.summary.folders, &Folder::counts_as), Role::junk)};
  }
  return std::nullopt;
}

// RFC 6068. It takes one recipient, a subject and a text, and no other field.
std::optional<mime::Outgoing> letter_of(std::string_view uri, const Person& from) {
  constexpr std::string_view kScheme = "mailto:";
  if (!istarts_with(uri, kScheme)) return std::nullopt;
  const auto query = std::min(uri.find('?'), uri.size());
  const auto to =
      Address::parse(net::percent_decoded(uri.substr(kScheme.size(), query - kScheme.size())));
  if (!to) return std::nullopt;
  mime::Outgoing mail{
      .from = from, .to = {{"", *to}}, .subject = "unsubscribe", .text = "unsubscribe"};
  for (const auto field : split(uri.substr(std::min(query + 1, uri.size())), '&')) {
    const auto value = net::percent_decoded(field.substr(field.find('=') + 1));
    if (istarts_with(field, "subject=")) mail.subject = value;
    if (istarts_with(field, "body=")) mail.text = value;
  }
  return mail;
}

std::optional<Content> mailto_of(const mirror::Mail& original, const Account& account) {
  if (!Sender::of(account).delivers()) return std::nullopt;
  const Person from{account.display_name,
                    mime::reply_sender(original.message, account.own_addresses())};
  for (const auto& uri : original.message.unsubscribe.uris) {
    const auto mail = letter_of(uri, from);
    if (!mail) continue;
    const auto composed = mime::compose(*mail);
    if (!composed) continue;
    return MailPayload{.account_id = account.id,
                       .account = account.name,
                       .from = from.address.str(),
                       .recipients = {mail->to[0].address.str()},
                       .message_id = composed->message_id,
                       .file = !account.server_files_sent,
                       .original_id = original.summary.id,
                       .unsubscribes = true,
                       .words = mail->text}
        .content(mail->subject, composed->bytes);
  }
  return std::nullopt;
}

Content batch_of(const std::vector<OneClick>& clicks) {
  return {.title = cat("Unsubscribe from ",
                       clicks.size() == 1 ? clicks[0].sender : counted(std::ssize(clicks), "list")),
          .payload =
              to_text(json::object{{"requests", to_array(clicks, std::mem_fn(&OneClick::stored))}}),
          .steps = mapped(clicks, [](const OneClick& click) {
            return Step{"Unsubscribe from " + click.sender};
          })};
}

}  // namespace

UnsubscribeKind::Plan UnsubscribeKind::plan(const Caller& caller, const Strings& ids) {
  if (ids.empty()) throw invalid("Give `ids`: one mail of each list.");
  const auto view = mailboxes_.view(caller);
  Plan plan;
  Plan::Part batch{{kName}};
  std::vector<OneClick> clicks;
  std::vector<Strings> mailed;
  for (const auto& id : ids) {
    const auto mail = require_mail(view, id);
    const auto box = mailboxes_.by_name(caller.user.id, mail.summary.account);
    plan.decision = policy::decide(caller.authority, policy::UnsubscribeRequest{box->account.name});
    if (plan.decision.verdict == policy::Verdict::deny) return {plan.decision};
    if (auto click = one_click_of(mail, mailboxes_.auth_server(caller.user.id, box->account.name),
                                  core_.settings.private_list_hosts)) {
      if (!contains(mapped(clicks, &OneClick::url), click->url))
        clicks.push_back(std::move(*click));
      batch.ids.push_back(id);
      batch.proposal.account_id = box->account.id;
    } else if (contains(mailed, mail.message.unsubscribe.uris)) {
      continue;
    } else if (auto content = mailto_of(mail, box->account)) {
      const auto also = [spend = spend_on_organizing(core_, caller, 1),
                         message_id = MailPayload::read(content->payload).message_id](
                            Tx& tx, const Action& made) {
        spend(tx, made);
        store::add_agent_mail(tx.db, made.user_id, message_id);  // So it makes nobody `known`.
      };
      plan.parts.push_back(
          {{MailPayload::kKind, box->account.id, std::move(*content), "", also}, {id}});
      mailed.push_back(mail.message.unsubscribe.uris);
    } else {
      plan.notes.push_back(
          cat("The mail ", id,
              " offers neither a signed one-click request nor an address to write to. "
              "The owner must unsubscribe by hand."));
    }
  }
  if (!clicks.empty()) {
    batch.proposal.content = batch_of(clicks);
    batch.proposal.also = spend_on_organizing(core_, caller, clicks.size());
    plan.parts.push_back(std::move(batch));
  }
  if (plan.parts.empty()) throw invalid(join(plan.notes, " "));
  return plan;
}

policy::Decision UnsubscribeKind::recheck(const Caller& caller, const Content& content) {
  policy::Decision decision;
  for (const auto& click : clicks_in(content)) {
    decision = policy::decide(caller.authority, policy::UnsubscribeRequest{click.account});
    if (decision.verdict == policy::Verdict::deny) break;
  }
  return decision;
}

// One list's failure holds up no other. The action fails only if every request has.
Outcome UnsubscribeKind::run(const ApprovedStep& step) {
  const auto clicks = clicks_in(step.content());
  const auto& click = clicks.at(step.position());
  const auto status = egress_.unsubscribe(step, net::follow(click.url, click.url).value());
  if (status && *status / 100 == 2) return {};
  const auto failed = [&](const OneClick& other) {
    return step.action().problem.find(cat(other.sender, kStillListed)) != npos;
  };
  const bool all_failed =
      &click == &clicks.back() && std::all_of(clicks.begin(), clicks.end() - 1, failed);
  return {all_failed ? Outcome::failed : Outcome::done,
          cat("The server of ", click.sender, kStillListed), true};
}

void UnsubscribeKind::draw(const Action& action, const Content& content, web::CardView& card) {
  const auto clicks = clicks_in(content);
  web::PlainCard plain;
  Strings unverified;
  for (std::size_t i = 0; i < clicks.size(); ++i) {
    const auto& click = clicks[i];
    plain.lines.push_back(cat(click.sender, ": a request to ", click.url));
    if (i < card.steps.size() && action.problem.find(cat(click.sender, kStillListed)) != npos)
      card.steps[i].state = "failed";
    if (action.state != State::held) continue;
    if (!click.verified) unverified.push_back(click.sender);
    if (click.junk)
      card.warnings.push_back(
          {Severity::caution, cat("The mail from ", click.sender,
                                  " is in Junk. Unsubscribing from spam can bring more of it.")});
  }
  if (!unverified.empty()) {
    card.warnings.push_back(
        {Severity::caution,
         cat("Postern cannot tell whether the mail from ", join(unverified, ", "),
             " is genuine, since it does not know your mail server's id. Enter that in the "
             "account's settings.")});
  }
  if (action.state == State::held) card.warnings.push_back({Severity::note, action.why_held});
  card.item.line = {.heading = "Unsubscribe",
                    .excerpt = excerpt_of(join(mapped(clicks, &OneClick::sender), ", "))};
  card.content = std::move(plain);
  card.consequence = cat("Unsubscribe from ", counted(std::ssize(clicks), "list"));
}

}  // namespace postern
