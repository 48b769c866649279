// Decides which pictures a token sees. Nothing in a picture can be masked, so none is shown from a
// mail that is likely to hold a code or a sign-in link.
#include "gateway/features/mail/agent_mail.hpp"
#include "gateway/features/mail/mailboxes.hpp"
#include "gateway/features/mail/mirror/sync/masking.hpp"
#include "gateway/features/registry/history.hpp"

namespace postern {
namespace {

// Each of them is opened for each picture.
constexpr std::size_t kMostOtherFiles = 20;
constexpr std::string_view kHoldsSecret = "this mail holds a one-time code or a sign-in link";

// These give the reason to withhold a picture, or nothing.
std::string_view objection_to_mail(const mirror::Mail& mail, bool by_agent) {
  if (mail.masked || !mail.hidden.empty()) return kHoldsSecret;
  if (mail.security) return "this mail is about access to an account";
  if (mail.message.automatic) return "this is automatic mail";
  // A copy in Drafts or Sent no longer shows what kind of mail its files came from.
  if (mail.message.message_id.starts_with(cat('<', mirror::kWholeForward)))
    return "this forward may hold automatic mail";
  if (by_agent) return "an agent wrote this mail, and may have taken the file from any other";
  return {};
}

std::string_view objection_to_files(const mirror::View& view, const mirror::Mail& mail,
                                    const mirror::View::File& file) {
  if (file.masked) return kHoldsSecret;
  if (!file.content.text && mime::format_of(file.content.bytes) == mime::FileFormat::pdf)
    return "the text of this PDF could not be checked";
  // Nothing is masked in the files of such a token.
  if (mail.access.file_secrets) return {};
  auto others = mail.message.attachments;
  std::erase_if(others, [&](const mime::Attachment& other) {
    return other.id == file.content.about.id || other.content_type.starts_with("image/");
  });
  if (others.size() > kMostOtherFiles) return "this mail has too many other files to check";
  for (const auto& other : others) {
    if (view.attachment(mail.summary.id, other.id).masked) return kHoldsSecret;
  }
  return {};
}

}  // namespace

mime::Picture AgentMail::picture(const Call& call, const mirror::Mail& mail,
                                 const mirror::View::File& file, std::optional<int> page) const {
  if (!mail.access.pictures) {
    return {.notes = {policy::deny(call.caller.authority, "mail.read.pictures",
                                   "This token may not see pictures (mail.read.pictures).")
                          .message}};
  }
  const bool by_agent =
      store::is_agent_mail(*core_.db.read(), call.caller.user.id, mail.message.message_id);
  auto objection = objection_to_mail(mail, by_agent);
  if (objection.empty()) objection = objection_to_files(view(call), mail, file);
  if (objection.empty()) return mailboxes_.parser().picture(file.content.bytes, page);
  return {.notes = {cat("No picture is shown, since ", objection,
                        ". A code in a picture could not be hidden. Ask the owner to look.")}};
}

}  // namespace postern
