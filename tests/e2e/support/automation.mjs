// Automations whose program is a few lines of Python, and their runs.
import { until } from "./process.mjs";

/** A command that runs this Python, in which `call` calls a tool and `mail` is the mail's id. */
export const python = (code) => [
  "/usr/bin/python3",
  "-uc",
  `import http.client, json, os, time
def call(tool, **args):
    link = http.client.HTTPConnection(os.environ["POSTERN_URL"].split("//")[1])
    link.request("POST", "/v1/tools/" + tool, json.dumps(args),
                 {"Authorization": "Bearer " + os.environ["POSTERN_TOKEN"]})
    return json.load(link.getresponse())
env = os.environ.get
mail = env("POSTERN_MESSAGE_ID")
${code}`,
];
export const REPLY = 'print(call("mail_send", reply_to_id=mail, text="Friday is fine.")["state"])';

export const adding = (owner, ...rest) => [
  "automation",
  "add",
  "desk",
  "--user",
  owner.name,
  ...rest,
];
export const automate = (owner, code, ...options) =>
  owner.home.ok(adding(owner, "--preset", "replies", ...options, "--", ...python(code)));
export const runsOf = (owner) => owner.home.json("automation", "runs", "--user", owner.name);
export const stateOf = async (owner, id) => (await owner.card(id)).state;
export const reaches = (owner, id, state) =>
  until(`${id} is ${state}`, async () => (await stateOf(owner, id)) === state);

/** Waits until so many runs are in one of those states. Gives all, the oldest first. */
export const runsReach = (owner, count, states = /done|failed|skipped/) =>
  until(`${count} runs are ${states}`, async () => {
    const runs = await runsOf(owner);
    return runs.filter(({ state }) => states.test(state)).length >= count && runs.reverse();
  });
