// A client that costs far less than the calls that it times: one kept connection, and no parsing.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";

export class Client {
  #pieces = [];
  #missing;
  #waiting;

  /** Takes an agent. */
  static async open({ home, token }) {
    const { hostname, port, host } = new URL(home.url);
    const client = new Client();
    client.headers = `Host: ${host}\r\nAuthorization: Bearer ${token}\r\n`;
    client.socket = connect({ host: hostname, port, noDelay: true })
      .on("data", (piece) => client.#take(piece))
      .on("close", () => client.#waiting?.reject(new Error("the gateway hung up")));
    await once(client.socket, "connect");
    return client;
  }

  #take(piece) {
    if (this.#pieces.length === 0) {
      const end = piece.indexOf("\r\n\r\n") + 4;
      this.head = piece.toString("latin1", 0, end);
      this.#missing = Number(/content-length: (\d+)/i.exec(this.head)[1]);
      piece = piece.subarray(end);
    }
    this.#pieces.push(piece);
    if ((this.#missing -= piece.length) === 0) this.#waiting.resolve(this.#pieces.splice(0));
  }

  /** Ends when the last byte of a successful answer is here. */
  async send(tool, args = {}) {
    const body = JSON.stringify(args);
    const pieces = await new Promise((resolve, reject) => {
      this.#waiting = { resolve, reject };
      const length = `Content-Length: ${Buffer.byteLength(body)}`;
      this.socket.write(
        `POST /v1/tools/${tool} HTTP/1.1\r\n${this.headers}${length}\r\n\r\n${body}`,
      );
    });
    if (!this.head.startsWith("HTTP/1.1 200")) assert.fail(`${tool}: ${Buffer.concat(pieces)}`);
    return pieces;
  }

  async call(tool, args) {
    return JSON.parse(Buffer.concat(await this.send(tool, args)));
  }

  close() {
    this.socket.destroy();
  }
}
