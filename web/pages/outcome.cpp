// What a card says of where its action stands.
#include "policy/values/text.hpp"
#include "web/pages/card.hpp"
#include "web/pages/layout.hpp"
#include "web/pages/words.hpp"

namespace postern::web {
namespace {

Html steps(const CardView& view) {
  const auto& all = view.steps;
  if (all.empty()) return {};
  Html items;
  std::int64_t done = 0;
  for (const auto& step : all) {
    done += step.state == "done" ? 1 : 0;
    const bool never = step.state == "waiting" && view.item.state == "failed";
    items.add(R"(<li class="step" data-state="{}"><span>{}</span> <span>{}</span></li>)",
              step.state, step.label, never ? "not started" : step.state);
  }
  constexpr std::size_t kMostUnfolded = 6;
  if (all.size() <= kMostUnfolded) return html(R"(<ol class="steps">{}</ol>)", items);
  return html(R"(<details><summary>{} of {} steps done</summary><ol class="steps">{}</ol>
</details>)",
              cat(done), cat(all.size()), items);
}

Html unknown_outcome(const CardView& view, const Html& details) {
  const Html explanation = is_mail(view.item) ? html(R"(
<h3>Postern cannot tell whether this mail was sent</h3>
<p>The server may have taken it, but no answer was recorded. Postern will not try again, because
it could arrive twice. Look in your Sent folder or ask a recipient, then say what you found.
Neither answer sends it again.</p>)")
                                              : html(R"(
<h3>Postern cannot tell whether this happened</h3>
<p>It was started, but no answer was recorded. Postern will not try again, because it could happen
twice. Check for yourself, then say what you found.</p>)");
  const Html finding = view.finding.empty()
                           ? Html()
                           : html(R"(<p class="finding"><strong>{}</strong></p>)", view.finding);
  return html(R"(<section class="outcome caution">{}{}{}</section>)", explanation, finding,
              details);
}

std::string_view done_words(const CardView& view) {
  const MailCard* mail = mail_of(view);
  if (view.settled)
    return mail != nullptr ? "You found that this mail was sent." : "You found that this happened.";
  if (mail == nullptr) return "This was carried out.";
  return mail->only_filed ? "This was put in Sent. The account has no server to deliver it."
                          : "The mail server accepted this mail.";
}

std::string_view standing(const CardView& view) {
  static constexpr std::pair<std::string_view, std::string_view> kSentences[] = {
      {"rejected", "You rejected this. Nothing was sent or done."},
      {"withdrawn", "This was withdrawn. Nothing was sent or done."},
      {"expired", "This expired. Nothing was sent or done."},
      {"failed", "This failed, and Postern will not try again by itself."},
      {"discarded", "You discarded this draft."},
      {"sent", "You chose to send this draft. History shows how it went."},
      {"gone", "This draft was changed, sent or deleted outside Postern."}};
  const auto& item = view.item;
  if (!view.standing.empty() || item.unread) return view.standing;
  if (!view.rejection.empty())
    return item.draft ? "You discarded this draft."
                      : "You rejected this. The agent has not been told yet.";
  if (item.state == "approved" && view.run_by_owner) {
    return "Approved. The files are written by `postern actions apply`, on the machine that has "
           "them.";
  }
  if (item.state == "approved" && view.next_try)
    return "Approved, but it has not gone through. Postern keeps trying.";
  if (item.state == "approved")
    return item.troubled || !view.waits_for.empty() ? "Approved, but it has not been tried yet."
                                                    : "Approved and under way.";
  if (item.state == "sending") return "Approved and under way.";
  if (item.state == "done") return done_words(view);
  if (item.state == "expired" && view.was_approved)
    return "You approved this, but it expired before it went through.";
  for (const auto& [name, sentence] : kSentences) {
    if (name == item.state) return sentence;
  }
  return "";
}

Html last_chance(const Frame& frame, const CardView& view, Moment leaves) {
  return html(
      R"(<section class="outcome calm"><header><h3>Approved. {} {}.</h3></header></section>)",
      mail_of(view) != nullptr ? "It leaves" : "It takes effect", countdown(frame, leaves));
}

}  // namespace

Html outcome(const Frame& frame, const CardView& view) {
  const ItemView& item = view.item;
  if (view.leaves) return last_chance(frame, view, *view.leaves);
  Html details;
  const bool is_again = item.state == "held" && !view.problem.empty();
  for (const auto* words : {&view.problem, &view.waits_for}) {
    if (!words->empty()) details.add(R"(<p class="problem">{}</p>)", Prose{*words});
  }
  if (view.next_try)
    details.add(R"(<p class="retry">Postern tries again {}.</p>)",
                time_until(frame, *view.next_try));
  details += steps(view);
  if (item.state == "unknown") return unknown_outcome(view, details);
  std::string_view sentence = standing(view);
  if (sentence.empty() && is_again) sentence = "This waits for you again.";
  if (sentence.empty() && details.empty()) return {};
  const Html head = sentence.empty() ? Html()
                                     : html("<header><h3>{}</h3>{}</header>", sentence,
                                            long_time(frame, item.updated));
  const bool is_bad = item.state == "failed" || item.amiss;
  return html(R"(<section class="outcome {}">{}{}</section>)",
              is_bad                      ? "danger"
              : item.troubled || is_again ? "caution"
                                          : "calm",
              head, details);
}

}  // namespace postern::web
