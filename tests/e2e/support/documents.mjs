// Makes small Office, OpenDocument and Outlook files, and opens them as an agent would.
import { gzipSync } from "node:zlib";
import { mail } from "./mail.mjs";

/** Little-endian numbers of `size` bytes each. */
export function numbers(size, ...values) {
  const bytes = Buffer.alloc(size * values.length);
  values.forEach((value, i) => bytes.writeUIntLE(value, size * i, size));
  return bytes;
}

/** `claim` gives the size that a member declares, from its true one. */
export function zip(members, claim = (size) => size) {
  const [files, directory] = [[], []];
  let offset = 0;
  for (const [path, content] of Object.entries(members)) {
    // gzip is a header, the deflated bytes, their checksum and their size.
    const packed = gzipSync(content);
    const [name, data] = [Buffer.from(path), packed.subarray(10, -8)];
    const fields = Buffer.concat([
      numbers(2, 20, 0, 8, 0, 33),
      packed.subarray(-8, -4),
      numbers(4, data.length, claim(Buffer.byteLength(content))),
      numbers(2, name.length, 0),
    ]);
    directory.push(
      Buffer.from("PK\x01\x02\x14\0"),
      fields,
      Buffer.alloc(10),
      numbers(4, offset),
      name,
    );
    files.push(Buffer.concat([Buffer.from("PK\x03\x04"), fields, name, data]));
    offset += files.at(-1).length;
  }
  const listing = Buffer.concat(directory);
  const end = [numbers(2, 0, 0, files.length, files.length), numbers(4, listing.length, offset)];
  return Buffer.concat([...files, listing, Buffer.from("PK\x05\x06"), ...end, numbers(2, 0)]);
}

/** A compound file ([MS-CFB]). A member is a Buffer under 4 KiB, or an object of more members. */
export function compound(members) {
  const [END, NONE] = [0xfffffffe, 0xffffffff];
  const padded = (bytes, unit, fill = 0) =>
    Buffer.concat([bytes, Buffer.alloc((unit - (bytes.length % unit)) % unit, fill)]);
  const chain = (table, count) => {
    const start = table.length;
    for (let i = 1; i <= count; i++) table.push(i < count ? start + i : END);
    return start;
  };
  const [entries, streams, miniTable] = [[], [], []];
  const add = (name, content) => {
    const entry = {
      name,
      type: entries.length ? 1 : 5,
      right: NONE,
      child: NONE,
      start: 0,
      size: 0,
    };
    const index = entries.push(entry) - 1;
    if (Buffer.isBuffer(content)) {
      streams.push(padded(content, 64));
      Object.assign(entry, {
        type: 2,
        size: content.length,
        start: chain(miniTable, streams.at(-1).length / 64),
      });
      return index;
    }
    for (const [inner, value] of Object.entries(content).reverse()) {
      const added = add(inner, value);
      entries[added].right = entry.child;
      entry.child = added;
    }
    return index;
  };
  add("Root Entry", members);
  const table = [0xfffffffd];
  const mini = padded(Buffer.concat(streams), 512);
  const miniChains = padded(numbers(4, ...miniTable), 512, 0xff);
  Object.assign(entries[0], { start: chain(table, mini.length / 512), size: mini.length });
  const directory = padded(
    Buffer.concat(
      entries.flatMap(({ name, type, right, child, start, size }) => [
        padded(Buffer.from(name, "utf16le"), 64),
        numbers(2, 2 * name.length + 2, 0x100 + type),
        numbers(4, NONE, right, child, ...Array(9).fill(0), start, size, 0),
      ]),
    ),
    512,
  );
  const starts = [miniChains, directory].map((part) => chain(table, part.length / 512));
  const header = Buffer.concat([
    padded(Buffer.from("d0cf11e0a1b11ae1", "hex"), 24),
    numbers(2, 62, 3, 0xfffe, 9, 6, 0, 0, 0),
    numbers(4, 0, 1, starts[1], 0, 4096, starts[0], miniChains.length / 512, END, 0, 0),
  ]);
  const full = (bytes) => padded(bytes, 512, 0xff);
  return Buffer.concat([full(header), full(numbers(4, ...table)), mini, miniChains, directory]);
}

const OOXML = "http://schemas.openxmlformats.org";
const RELATED = `${OOXML}/officeDocument/2006/relationships`;
export const WORD = `${OOXML}/wordprocessingml/2006/main`;
const PREFIXES = `xmlns="${OOXML}/spreadsheetml/2006/main" xmlns:w="${WORD}" xmlns:r="${RELATED}"
  xmlns:p="${OOXML}/presentationml/2006/main" xmlns:a="${OOXML}/drawingml/2006/main"
  xmlns:mc="${OOXML}/markup-compatibility/2006"`;

export const part = (root, content, attributes = "") =>
  `<?xml version="1.0"?><${root} ${PREFIXES} ${attributes}>${content}</${root}>`;

/**
 * The members of an Office file. `parts` maps an id, which is also its type but for a number at the
 * end, to a part's XML or to an address.
 */
export function office(main, parts = {}) {
  const relationships = (all) =>
    `<Relationships xmlns="${OOXML}/package/2006/relationships">${Object.entries(all)
      .map(([id, content]) => {
        const target = content.startsWith("<")
          ? `"/doc/${id}.xml"`
          : `"${content}" TargetMode="External"`;
        return `<Relationship Id="${id}" Type="${RELATED}/${id.replace(/\d$/, "")}" Target=${target}/>`;
      })
      .join("")}</Relationships>`;
  const all = Object.entries({ officeDocument: main, ...parts });
  return {
    "_rels/.rels": relationships({ officeDocument: main }),
    "doc/_rels/officeDocument.xml.rels": relationships(parts),
    ...Object.fromEntries(all.map(([id, content]) => [`doc/${id}.xml`, content])),
  };
}

export const word = (body, parts) =>
  zip(office(part("w:document", `<w:body>${body}</w:body>`), parts));
export const wordRun = (text, properties = "") =>
  `<w:r><w:rPr>${properties}</w:rPr><w:t>${text}</w:t></w:r>`;

/** A PDF whose first page has those words, and whose second is black. */
export const pdf = (words) => `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R 4 0 R]/Count 2/MediaBox[0 0 400 200]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/Contents 5 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Type/Page/Parent 2 0 R/Contents 6 0 R>> endobj
5 0 obj <</Length ${words.length + 27}>> stream\nBT /F 12 Tf 9 99 Td (${words}) Tj ET\nendstream endobj
6 0 obj <</Length 16>> stream\n0 0 400 200 re f\nendstream endobj
trailer <</Root 1 0 R>>\n%%EOF\n`;

export function openDocument(kind, body, styles = "", more = {}) {
  const prefixes = Object.entries({
    office: "office",
    style: "style",
    text: "text",
    table: "table",
    draw: "drawing",
    presentation: "presentation",
    fo: "xsl-fo-compatible",
  }).map(([prefix, name]) => `xmlns:${prefix}="urn:oasis:names:tc:opendocument:xmlns:${name}:1.0"`);
  return zip({
    mimetype: `application/vnd.oasis.opendocument.${kind}`,
    "content.xml": `<office:document-content ${prefixes.join(" ")}>
      <office:automatic-styles>${styles}</office:automatic-styles>
      <office:body><office:${kind}>${body}</office:${kind}></office:body></office:document-content>`,
    ...more,
  });
}

/** A mail with those files, which say nothing of their kind. */
export const mailWith = (contents, fields) =>
  mail({
    files: contents.map((content, i) => ({
      name: `file${i}`,
      type: "application/octet-stream",
      content,
    })),
    ...fields,
  });

/** The arguments of mail_attachment for each file of the one mail that the search finds. */
export async function filesOf(agent, search) {
  const { id, attachments } = await agent.call("mail_read", { id: (await agent.find(search)).id });
  return attachments.map((file) => ({ id, attachment_id: file.id }));
}
