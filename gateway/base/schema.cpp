// The formats of the state database.
#include "gateway/base/schema.hpp"

#include "policy/values/result.hpp"
#include "policy/values/text.hpp"

namespace postern {
namespace {

// Times are seconds since 1970. AUTOINCREMENT keeps a removed row's id from meaning another.
constexpr sql::Literal kBaseline = R"sql(
CREATE TABLE users (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL UNIQUE COLLATE NOCASE,
  password_hash TEXT NOT NULL,
  admin INTEGER NOT NULL,
  paused INTEGER NOT NULL,
  time_zone TEXT NOT NULL,
  working_hours TEXT NOT NULL
) STRICT;

CREATE TABLE sessions (
  hash BLOB PRIMARY KEY,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  created INTEGER NOT NULL,
  expires INTEGER NOT NULL,
  method TEXT NOT NULL DEFAULT 'password',
  browser TEXT NOT NULL DEFAULT ''
) STRICT;

CREATE TABLE accounts (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  name TEXT NOT NULL,
  settings TEXT NOT NULL,  -- JSON
  secret BLOB NOT NULL,    -- sealed
  UNIQUE (user_id, name COLLATE NOCASE)
) STRICT;

CREATE TABLE tokens (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  parent_id INTEGER REFERENCES tokens ON DELETE CASCADE,
  name TEXT NOT NULL,
  secret_hash BLOB NOT NULL UNIQUE,
  grant_json TEXT NOT NULL,
  first_accounts TEXT NOT NULL,  -- what the user had when it was made, one a line
  created INTEGER NOT NULL,
  expires INTEGER,
  revoked INTEGER,
  rate_clock INTEGER NOT NULL DEFAULT 0,  -- of a root token: see RateLimits
  run_id INTEGER,
  confinement TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE UNIQUE INDEX tokens_by_name ON tokens (user_id, name COLLATE NOCASE) WHERE revoked IS NULL;
CREATE INDEX tokens_by_parent ON tokens (parent_id) WHERE parent_id IS NOT NULL;

-- What the owner granted on request.
CREATE TABLE token_additions (
  action_id TEXT PRIMARY KEY,
  token_id INTEGER NOT NULL REFERENCES tokens ON DELETE CASCADE,
  grant_json TEXT NOT NULL,
  expires INTEGER
) STRICT;
CREATE INDEX additions_by_token ON token_additions (token_id);

-- Each use of a daily quota, numbered so that the Nth latest is one look-up.
CREATE TABLE usage (
  token_id INTEGER NOT NULL REFERENCES tokens ON DELETE CASCADE,
  quota TEXT NOT NULL,
  number INTEGER NOT NULL,
  at INTEGER NOT NULL,
  PRIMARY KEY (token_id, quota, number)
) STRICT, WITHOUT ROWID;

-- What a token's family has been shown. `part` is '' for a line of a list, 'text', or
-- 'file:' and an attachment's id.
CREATE TABLE reads (
  id INTEGER PRIMARY KEY,
  root_id INTEGER NOT NULL REFERENCES tokens ON DELETE CASCADE,
  mail_id TEXT NOT NULL,
  part TEXT NOT NULL,
  at INTEGER NOT NULL,
  UNIQUE (root_id, mail_id, part)
) STRICT;

CREATE TABLE agent_mail (
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  message_id TEXT NOT NULL,
  PRIMARY KEY (user_id, message_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE actions (
  number INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  token_id INTEGER NOT NULL REFERENCES tokens ON DELETE CASCADE,
  root_id INTEGER NOT NULL,
  kind TEXT NOT NULL,
  account_id INTEGER NOT NULL,  -- 0: none
  by_owner INTEGER NOT NULL,
  request_hash BLOB NOT NULL,
  reason TEXT NOT NULL,
  why_held TEXT NOT NULL,
  created INTEGER NOT NULL,
  expires INTEGER NOT NULL,
  state TEXT NOT NULL,
  version INTEGER NOT NULL,
  approved_digest TEXT NOT NULL,
  choice TEXT NOT NULL,
  note TEXT NOT NULL,
  problem TEXT NOT NULL,
  updated INTEGER NOT NULL,
  not_before INTEGER,  -- set while the dispatcher has work to do
  dispatched INTEGER,
  attempts INTEGER NOT NULL,
  change INTEGER NOT NULL  -- the order of changes among one token's actions
) STRICT;
CREATE INDEX actions_by_user ON actions (user_id, updated);
CREATE INDEX actions_by_token ON actions (token_id, change);
CREATE INDEX actions_due ON actions (not_before) WHERE not_before IS NOT NULL;
CREATE INDEX actions_by_state ON actions (state, user_id, root_id);
CREATE INDEX actions_by_expiry ON actions (expires) WHERE state IN ('held', 'approved');
CREATE INDEX actions_by_request ON actions (token_id, request_hash)
  WHERE state IN ('held', 'approved', 'sending', 'unknown');

CREATE TABLE action_versions (
  action INTEGER NOT NULL REFERENCES actions ON DELETE CASCADE,
  version INTEGER NOT NULL,
  digest TEXT NOT NULL,
  title TEXT NOT NULL,
  recipients TEXT NOT NULL,  -- one a line
  payload TEXT NOT NULL,     -- JSON
  body BLOB NOT NULL,
  PRIMARY KEY (action, version)
) STRICT;

CREATE TABLE action_steps (
  action INTEGER NOT NULL,
  version INTEGER NOT NULL,
  position INTEGER NOT NULL,
  name TEXT NOT NULL,
  essential INTEGER NOT NULL,
  state TEXT NOT NULL,
  PRIMARY KEY (action, version, position),
  FOREIGN KEY (action, version) REFERENCES action_versions ON DELETE CASCADE
) STRICT, WITHOUT ROWID;

CREATE TABLE drafts (
  number INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  token_id INTEGER NOT NULL REFERENCES tokens ON DELETE CASCADE,
  account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
  request_hash BLOB NOT NULL,
  mail_id TEXT NOT NULL,    -- its copy in the Drafts folder
  closed TEXT NOT NULL,     -- '', 'discarded' or 'gone'
  action_id TEXT NOT NULL,  -- the latest action made from it
  reason TEXT NOT NULL,
  created INTEGER NOT NULL,
  updated INTEGER NOT NULL,
  title TEXT NOT NULL,
  recipients TEXT NOT NULL,
  payload TEXT NOT NULL,
  arguments TEXT NOT NULL,  -- JSON, for a rewrite to start from
  body BLOB NOT NULL
) STRICT;
CREATE INDEX drafts_by_user ON drafts (user_id, closed);
CREATE INDEX drafts_by_request ON drafts (token_id, request_hash);

CREATE TABLE idempotency (
  token_id INTEGER NOT NULL REFERENCES tokens ON DELETE CASCADE,
  key TEXT NOT NULL,
  request_hash BLOB NOT NULL,
  result_id TEXT NOT NULL,
  PRIMARY KEY (token_id, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE audit (
  number INTEGER PRIMARY KEY,
  at INTEGER NOT NULL,
  user TEXT NOT NULL,
  token TEXT NOT NULL,
  event TEXT NOT NULL,
  verdict TEXT NOT NULL,
  rule TEXT NOT NULL,
  ids TEXT NOT NULL,        -- separated by spaces
  addresses TEXT NOT NULL,  -- likewise
  key_id TEXT NOT NULL,
  mac BLOB NOT NULL
) STRICT;

-- Of these, only the first grows with every call.
CREATE INDEX audit_by_user ON audit (user);
CREATE INDEX audit_arrivals ON audit (user) WHERE event = 'user.added';
CREATE INDEX audit_outcomes ON audit (user, at, event, rule, token)
  WHERE verdict = 'deny' OR event IN ('action.held', 'action.approved');
CREATE INDEX reads_by_token ON reads (root_id) WHERE part = 'text';

-- With these, no call costs more as a token's actions grow.
CREATE INDEX actions_by_token_state ON actions (token_id, state);
CREATE TABLE held_counts (
  root_id INTEGER PRIMARY KEY REFERENCES tokens ON DELETE CASCADE,
  held INTEGER NOT NULL
) STRICT;
CREATE TRIGGER count_new AFTER INSERT ON actions WHEN new.state = 'held' BEGIN
  INSERT INTO held_counts VALUES (new.root_id, 1) ON CONFLICT DO UPDATE SET held = held + 1;
END;
CREATE TRIGGER count_changed AFTER UPDATE OF state ON actions
WHEN (old.state = 'held') <> (new.state = 'held') BEGIN
  INSERT INTO held_counts VALUES (new.root_id, iif(new.state = 'held', 1, -1))
    ON CONFLICT DO UPDATE SET held = held + excluded.held;
END;
CREATE TRIGGER count_removed AFTER DELETE ON actions WHEN old.state = 'held' BEGIN
  UPDATE held_counts SET held = held - 1 WHERE root_id = old.root_id;
END;

CREATE TABLE upstreams (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  kind TEXT NOT NULL,  -- 'service' or 'model'
  name TEXT NOT NULL,
  url TEXT NOT NULL,
  api TEXT NOT NULL,
  header TEXT NOT NULL,
  ca_pem TEXT NOT NULL,
  local INTEGER NOT NULL,
  secret BLOB NOT NULL,
  UNIQUE (user_id, kind, name)
) STRICT;

CREATE TABLE http_responses (
  action_id TEXT NOT NULL UNIQUE REFERENCES actions (id) ON DELETE CASCADE,
  at INTEGER NOT NULL,
  status INTEGER NOT NULL,
  binary INTEGER NOT NULL,
  size INTEGER NOT NULL,
  headers TEXT NOT NULL,  -- JSON
  body BLOB NOT NULL
) STRICT;

CREATE TABLE sign_ins (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  account_id INTEGER NOT NULL UNIQUE REFERENCES accounts ON DELETE CASCADE,
  secret BLOB NOT NULL,  -- sealed
  problem TEXT NOT NULL
) STRICT;

CREATE TABLE passkeys (
  id TEXT PRIMARY KEY,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  name TEXT NOT NULL,
  host TEXT NOT NULL,
  credential BLOB NOT NULL UNIQUE,
  algorithm INTEGER NOT NULL,  -- as COSE numbers it
  public_key BLOB NOT NULL,
  counter INTEGER NOT NULL,
  created INTEGER NOT NULL,
  used INTEGER
) STRICT;

CREATE TABLE passkey_approvers (
  user_id INTEGER PRIMARY KEY REFERENCES users ON DELETE CASCADE
) STRICT;

CREATE TABLE recovery_codes (
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  hash BLOB NOT NULL,
  PRIMARY KEY (user_id, hash)
) STRICT, WITHOUT ROWID;

CREATE TABLE sandboxed_tokens (
  token_id INTEGER PRIMARY KEY REFERENCES tokens ON DELETE CASCADE,
  ended INTEGER
) STRICT;
CREATE INDEX sandboxed_tokens_open ON sandboxed_tokens (token_id) WHERE ended IS NULL;

CREATE INDEX tokens_by_run ON tokens (run_id) WHERE run_id IS NOT NULL;

CREATE TABLE automations (
  id INTEGER PRIMARY KEY REFERENCES tokens ON DELETE CASCADE,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  account TEXT NOT NULL,
  folders TEXT NOT NULL,  -- one a line
  senders TEXT NOT NULL,  -- likewise
  subject TEXT NOT NULL,
  sandbox BLOB NOT NULL,  -- sealed
  per_sender INTEGER NOT NULL,
  per_day INTEGER NOT NULL,
  paused INTEGER NOT NULL,
  since INTEGER NOT NULL,
  cursor TEXT NOT NULL,
  cursor_saved INTEGER NOT NULL
) STRICT;

CREATE TABLE automation_runs (
  number INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  automation_id INTEGER NOT NULL REFERENCES automations ON DELETE CASCADE,
  trial INTEGER NOT NULL,
  mail_id TEXT NOT NULL,
  message_id TEXT NOT NULL,
  sender TEXT NOT NULL,
  sender_key TEXT NOT NULL,
  created INTEGER NOT NULL,
  state TEXT NOT NULL,
  attempts INTEGER NOT NULL,
  token_id INTEGER,
  started INTEGER,
  ended INTEGER,
  exit_code INTEGER,
  why TEXT NOT NULL,
  output TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX automation_runs_by_mail ON automation_runs (automation_id, mail_id)
  WHERE trial = 0;
CREATE INDEX automation_runs_by_sender ON automation_runs (automation_id, sender_key);
CREATE INDEX automation_runs_by_state ON automation_runs (state, automation_id);
CREATE INDEX automation_runs_by_time ON automation_runs (automation_id, created);

CREATE TABLE standing_approvals (
  id TEXT PRIMARY KEY,
  automation_id INTEGER NOT NULL REFERENCES automations ON DELETE CASCADE,
  recipients TEXT NOT NULL,  -- one a line
  released TEXT NOT NULL,    -- likewise
  per_day INTEGER NOT NULL,
  delay INTEGER NOT NULL,
  created INTEGER NOT NULL,
  expires INTEGER NOT NULL
) STRICT;

CREATE TABLE channels (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  name TEXT NOT NULL COLLATE NOCASE,
  kind TEXT NOT NULL,
  origin TEXT NOT NULL,
  secret BLOB NOT NULL,  -- sealed
  ca_pem TEXT NOT NULL,
  may_be_private INTEGER NOT NULL,
  told TEXT NOT NULL,    -- separated by spaces
  arrived INTEGER,
  tried INTEGER,
  failures INTEGER NOT NULL,
  problem TEXT NOT NULL,
  UNIQUE (user_id, name)
) STRICT;

CREATE TABLE notice_times (
  user_id INTEGER PRIMARY KEY REFERENCES users ON DELETE CASCADE,
  quiet TEXT NOT NULL,
  gather INTEGER NOT NULL,  -- seconds
  every INTEGER NOT NULL    -- likewise
) STRICT;

CREATE TABLE sealed_facts (
  name TEXT PRIMARY KEY,
  secret BLOB NOT NULL
) STRICT;

CREATE TABLE restored_users (
  user_id INTEGER PRIMARY KEY REFERENCES users ON DELETE CASCADE,
  backup_made INTEGER NOT NULL
) STRICT;
)sql";

constexpr sql::Literal kFormat11 = R"sql(
ALTER TABLE actions ADD COLUMN upstream_id INTEGER NOT NULL DEFAULT 0;  -- 0: none
ALTER TABLE actions ADD COLUMN standing_id TEXT NOT NULL DEFAULT '';
UPDATE actions SET upstream_id = -account_id, account_id = 0 WHERE account_id < 0;
UPDATE actions SET standing_id = iif(approved_digest = '', '', substr(choice, 10)), choice = ''
  WHERE choice GLOB 'standing:*';

ALTER TABLE actions ADD COLUMN troubled INTEGER NOT NULL DEFAULT 0;
ALTER TABLE actions ADD COLUMN settled INTEGER NOT NULL DEFAULT 0;
ALTER TABLE actions ADD COLUMN scheduled INTEGER;
ALTER TABLE actions ADD COLUMN basis TEXT NOT NULL DEFAULT '';
UPDATE actions SET troubled = 1 WHERE state = 'unknown';
CREATE INDEX actions_troubled ON actions (user_id) WHERE troubled;

-- The warnings of an action or a draft. `found` and `line` are JSON.
CREATE TABLE assessments (
  id TEXT PRIMARY KEY, digest TEXT NOT NULL, thread TEXT NOT NULL, line TEXT NOT NULL,
  found TEXT NOT NULL
) STRICT;
CREATE INDEX assessments_by_thread ON assessments (thread) WHERE thread <> '';
CREATE TRIGGER forget_action AFTER DELETE ON actions BEGIN
  DELETE FROM assessments WHERE id = old.id;
END;
CREATE TRIGGER forget_draft AFTER DELETE ON drafts BEGIN
  DELETE FROM assessments WHERE id = old.id;
END;

-- Rejections of held actions and discards of drafts that can still be undone.
CREATE TABLE rejections (
  id TEXT PRIMARY KEY, user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  batch TEXT NOT NULL, note TEXT NOT NULL, due INTEGER NOT NULL
) STRICT;

-- What was read that the mirror does not hold: see Shown.
ALTER TABLE reads ADD COLUMN source TEXT NOT NULL DEFAULT '';
ALTER TABLE reads ADD COLUMN copy TEXT NOT NULL DEFAULT '';

ALTER TABLE drafts ADD COLUMN filing TEXT NOT NULL DEFAULT '';  -- see Draft
ALTER TABLE drafts ADD COLUMN problem TEXT NOT NULL DEFAULT '';
CREATE INDEX drafts_waiting ON drafts (account_id) WHERE filing = 'waiting';
-- Copies that are still to be removed from a Drafts folder.
CREATE TABLE stale_drafts (
  account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE, mail_id TEXT NOT NULL,
  PRIMARY KEY (account_id, mail_id)
) STRICT, WITHOUT ROWID;

-- The recent mail that an account's mirror has met. The row without an id is the first sync.
CREATE TABLE arrivals (
  account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE, mail_id TEXT NOT NULL,
  serial INTEGER NOT NULL, received INTEGER NOT NULL, PRIMARY KEY (account_id, mail_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX arrivals_by_time ON arrivals (account_id, received);

-- Removed accounts whose History is to go too.
CREATE TABLE erased_accounts (id INTEGER PRIMARY KEY) STRICT;
INSERT INTO erased_accounts SELECT DISTINCT account_id FROM actions
  WHERE account_id > 0 AND account_id NOT IN (SELECT id FROM accounts);

CREATE TABLE memories (
  id TEXT PRIMARY KEY, user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  text TEXT NOT NULL, audience TEXT NOT NULL, updated INTEGER NOT NULL
) STRICT;
CREATE TABLE unread_messages (
  id TEXT PRIMARY KEY REFERENCES actions (id) ON DELETE CASCADE, user_id INTEGER, urgent INTEGER
) STRICT;
CREATE TABLE model_use (
  token_id INTEGER PRIMARY KEY REFERENCES tokens ON DELETE CASCADE, tokens INTEGER NOT NULL,
  busy_until INTEGER, problem TEXT NOT NULL
) STRICT;

ALTER TABLE automations ADD COLUMN trigger TEXT NOT NULL DEFAULT '{}';  -- JSON
ALTER TABLE automation_runs ADD COLUMN task TEXT NOT NULL DEFAULT 'mail';
ALTER TABLE automation_runs ADD COLUMN batch TEXT NOT NULL DEFAULT '';
ALTER TABLE automation_runs ADD COLUMN source TEXT NOT NULL DEFAULT '';
ALTER TABLE automation_runs ADD COLUMN place INTEGER NOT NULL DEFAULT 0;
ALTER TABLE automation_runs ADD COLUMN given TEXT NOT NULL DEFAULT '{}';
ALTER TABLE automation_runs ADD COLUMN due INTEGER;
DROP INDEX automation_runs_by_mail;
CREATE INDEX automation_runs_by_mail ON automation_runs (automation_id, mail_id);
CREATE INDEX automation_runs_by_batch ON automation_runs (batch) WHERE batch <> '';
CREATE INDEX automation_runs_by_token ON automation_runs (token_id);

DROP INDEX audit_outcomes;
CREATE INDEX audit_outcomes ON audit (user, at, event, rule, token)
  WHERE verdict IN ('deny', 'limited') OR event IN ('action.held', 'action.approved');
CREATE INDEX audit_pauses ON audit (user) WHERE event = 'user.paused';
CREATE INDEX root_tokens ON tokens (user_id) WHERE parent_id IS NULL AND revoked IS NULL;

-- An automation, and with it its runs and standing approvals, ends with its token.
CREATE TRIGGER end_automation AFTER UPDATE OF revoked ON tokens WHEN new.revoked IS NOT NULL BEGIN
  DELETE FROM automations WHERE id = new.id;
END;

-- The clients that have registered themselves. `redirects` has one a line.
CREATE TABLE oauth_clients (
  id TEXT PRIMARY KEY, name TEXT NOT NULL, redirects TEXT NOT NULL, secret_hash BLOB NOT NULL,
  created INTEGER NOT NULL
) STRICT;

-- The tokens that clients got by signing in. `generation` counts their refresh tokens.
CREATE TABLE authorizations (
  token_id INTEGER PRIMARY KEY REFERENCES tokens ON DELETE CASCADE,
  family_hash BLOB NOT NULL UNIQUE,
  client_id TEXT NOT NULL,
  client_name TEXT NOT NULL,
  host TEXT NOT NULL,
  generation INTEGER NOT NULL,
  rotated INTEGER NOT NULL,
  replayed INTEGER
) STRICT;
CREATE INDEX authorizations_of_client ON authorizations (client_id);
CREATE INDEX replayed_authorizations ON authorizations (replayed) WHERE replayed IS NOT NULL;

CREATE TABLE access_tokens (
  hash BLOB NOT NULL UNIQUE,
  token_id INTEGER NOT NULL REFERENCES tokens ON DELETE CASCADE,
  expires INTEGER NOT NULL
) STRICT;
CREATE INDEX access_tokens_of_token ON access_tokens (token_id);

-- The tools of another MCP server, as JSON: those that its owner has seen, and those it last listed.
CREATE TABLE upstream_pins (
  upstream_id INTEGER PRIMARY KEY REFERENCES upstreams ON DELETE CASCADE,
  changed INTEGER,  -- since when the two differ
  failed INTEGER,
  problem TEXT NOT NULL,
  pinned TEXT NOT NULL,
  offered TEXT NOT NULL
) STRICT;
)sql";

constexpr Migration kMigrations[] = {{10, kBaseline}, {11, kFormat11}};

}  // namespace

std::span<const Migration> state_migrations() { return kMigrations; }

void migrate(sql::Connection& db, std::span<const Migration> migrations) {
  const int found = db.schema_version();
  const int latest = migrations.back().format;
  if (found > latest) {
    throw invalid(cat("This home was written by a newer Postern (format ", found,
                      "; this one reads up to ", latest, "). Upgrade Postern."));
  }
  if (found != 0 && found < migrations.front().format) {
    throw invalid(cat("This home has format ", found, ", which no release of Postern wrote. ",
                      "Make a new one with `postern --home DIR init`."));
  }
  if (found == latest) return;
  sql::Transaction transaction(db);
  for (const auto& migration : migrations) {
    if (migration.format > found) db.script(migration.statements);
  }
  db.set_schema_version(latest);
  transaction.commit();
}

}  // namespace postern
