// Postern as the client that the conformance suite tests: it adds the server whose URL it is given,
// follows any link to sign in, and calls each tool.
import { Home } from "./home.mjs";
import { request } from "./http.mjs";
import { POSTERN, start, until } from "./process.mjs";
import { bareOwner } from "./service.mjs";
import { grantOf } from "./upstream.mjs";

const home = await Home.make();
await home.serve();
const owner = await bareOwner(home);
const adding = start(POSTERN, [
  "--home",
  home.path,
  "upstream",
  "add",
  "s",
  "--url",
  process.argv[2],
]);
const link = () => /^ {4}(http\S+)\n/m.exec(adding.err)?.[1];
await until("it has ended, or asks for a sign-in", () => "code" in adding || link());
if (link()) await request((await request(link())).headers.location);
console.error((await adding.ended).err);

for (const { tools } of await home.json("upstream", "list")) {
  const names = tools.map(({ name }) => name);
  const agent = await owner.agent(grantOf("s", names, "allow"));
  for (const name of names) console.error(await agent.call(`s__${name}`, { a: 2, b: 3 }));
}
await home.stop();
