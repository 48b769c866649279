// Writes docs/tools.md from what a gateway says of its tools.

const HEAD = `# Tools

<!-- Generated from the tools' declarations. tests/e2e/agent/tools.test.mjs says how. -->

Each tool with the words that an agent is given, and the [presets](grants.md) that have it. Required
arguments are in bold. [Agents](agents.md) covers calling, paging, repeating a call and errors.
`;

const code = (text) => `\`${text}\``;

function typeOf({ type, items, enum: values }) {
  if (values) return values.map(code).join(", ");
  return items ? `array of ${items.type}s` : type;
}

function section(name, { description, requestBody }, presets) {
  const { properties, required = [] } = requestBody.content["application/json"].schema;
  const rows = Object.entries(properties).map(([key, property]) => {
    const argument = required.includes(key) ? `**${code(key)}**` : code(key);
    return `| ${argument} | ${typeOf(property)} | ${property.description ?? ""} |\n`;
  });
  const table = rows.length ? `\n| Argument | Type | Notes |\n|---|---|---|\n${rows.join("")}` : "";
  const have = presets.length ? presets.map(code).join(", ") : "none; it needs a grant file";
  return `\n## ${name}\n\n${description}\n\nPresets: ${have}.\n${table}`;
}

/** `toolsOf` maps each preset to the names of its tools. */
export function toolReference({ paths }, toolsOf) {
  const sections = Object.values(paths)
    .filter(({ post }) => post)
    .map(({ post }) => {
      const name = post.operationId;
      const presets = Object.keys(toolsOf).filter((preset) => toolsOf[preset].includes(name));
      return section(name, post, presets);
    });
  return HEAD + sections.join("");
}
