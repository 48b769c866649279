// What must not compile in a tool's handler, even with every header of the gateway at hand.
// `clang -verify` fails unless each marked line gives just its error, and no other line gives any.
#include "connectors/submit.hpp"
#include "gateway/programs/postern/wiring/gateway.hpp"

namespace postern {

// clang-format off
json::object handler(Call& c, const AgentMail& mail) {
  const std::string id, digest;
  const auto smtp = connectors::Protocol::smtp;
  const connectors::Envelope envelope{Address::parse("a@example.org").value()};
  mail.view(c).read(id);
  c.propose({}, {});

  // It has no gateway,
  c.gateway.outbox.approve(c.caller.user, id, digest, "");  // expected-error {{no member named 'gateway'}}
  connectors::submit_smtp(c.gateway.mailboxes.credentials().login({}, smtp), envelope, "", {});  // expected-error {{no member named 'gateway'}}
  c.gateway.keys.credentials;  // expected-error {{no member named 'gateway'}}
  c.gateway.mailboxes.owner_view(c.caller.user.id);  // expected-error {{no member named 'gateway'}}

  // cannot get behind what it is given,
  c.registry_.tools();  // expected-error {{'registry_' is a private member}}
  mail.mailboxes_.owner_view(c.caller.user.id);  // expected-error {{'mailboxes_' is a private member}}
  mail.core_.db.read();  // expected-error {{'core_' is a private member}}
  mail.judge_reading(c);  // expected-error {{no viable conversion}}
  mail.view(Caller{});  // expected-error {{no viable conversion}}
  return {};
}

// and even with its feature's handles, it could neither approve, nor send, nor read a secret.
void with_handles(Call& c, Core& core, Outbox& outbox, Credentials& credentials, Egress& egress) {
  const std::string id, digest;
  outbox.approve(c.caller.user, id, digest);  // expected-error {{no matching member function}}
  outbox.approve(Proof(c.caller.user, digest), id, "");  // expected-error {{private constructor}}
  egress.send_mail(ApprovedStep({}, {}, 0, {}), {}, {Address::parse("").value()}, "");  // expected-error {{private constructor}}
  Unsealer{credentials}.login({}, connectors::Protocol::smtp);  // expected-error {{private constructor}}
  egress.secrets_.secret_of({});  // expected-error {{'secrets_' is a private member}}
  Account().sign_in.bearer_("");  // expected-error {{'bearer_' is a private member}}
  core.keys.credentials;  // expected-error {{no member named 'keys'}}
  Actor nobody;  // expected-error {{no matching constructor}}
}
// clang-format on

}  // namespace postern
